-- Fading with no work as time passes: later evidence is stored with more weight, and readers
-- scale it back. A level is a count of half-lives; a stored 1 is worth 1 at the level `fade_base`.
-- The reward model says what the fields of `faded` are.
-- Shared by the experiments of one call.

local commands = require('commands')
local experiment = require('experiment')
local numbers = require('numbers')
local now = require('clock').now

local state, set, exact = experiment.state, experiment.set, numbers.exact
local MOST_CHANGES = 32
local fading = {}

local function key() return experiment.base .. 'faded' end

-- The time and the level of each recent change of half-life, oldest first. Open decisions need
-- them: a late success or cancel must weigh what is left of its decision.
local function changes()
  local list = {}
  for time, level in string.gmatch(state.fade_past or '', '(%S+) (%S+)') do
    list[#list + 1] = { time, level }
  end
  list[#list + 1] = { state.fade_since, state.fade_level }
  return list
end

local function level_at(time)
  local since, level = tonumber(state.fade_since), tonumber(state.fade_level)
  if time >= since then return level + (time - since) / state.half_life end
  local list = changes()
  for i = #list - 1, 1, -1 do
    local from, start = tonumber(list[i][1]), tonumber(list[i][2])
    if time >= from then return start + (level - start) * (time - from) / (since - from) end
    since, level = from, start
  end
  return level
end

local function changes_in_reach()
  local list, kept = changes(), {}
  for i = math.max(1, #list - MOST_CHANGES + 1), #list do
    if i == #list or list[i + 1][1] + state.window + state.span > now then
      kept[#kept + 1] = table.concat(list[i], ' ')
    end
  end
  return table.concat(kept, ' ')
end

-- What is left now of evidence from `time`.
function fading.weight(time) return 2 ^ (level_at(time) - level_at(now)) end

function fading.add(amounts)
  local ahead = level_at(now) - state.fade_base
  if ahead > 32 then
    for field, value in pairs(commands.as_map(redis.call('HGETALL', key()))) do
      redis.call('HSET', key(), field, exact(value * 2 ^ -math.min(ahead, 200)))
    end
    set('fade_base', exact(level_at(now)))
    ahead = 0
  end
  for field, amount in pairs(amounts) do
    redis.call('HINCRBYFLOAT', key(), field, exact(amount * 2 ^ ahead))
  end
end

-- Call before the state's half-life changes. All evidence so far fades from now at the new rate.
-- `lifetime_totals` gives the fields to start from, if nothing has faded yet.
function fading.change(half_life, lifetime_totals)
  if half_life == state.half_life then return end
  if not half_life then return redis.call('UNLINK', key()) end
  local level = state.half_life and level_at(now) or 0
  set('fade_past', state.half_life and changes_in_reach())
  set('fade_level', exact(level))
  set('fade_since', numbers.digits(now))
  if state.half_life then return end
  set('fade_base', 0)
  for field, total in pairs(lifetime_totals()) do redis.call('HSET', key(), field, exact(total)) end
end

function fading.sums()
  return { exact(level_at(now)), state.fade_base, changes(), redis.call('HGETALL', key()) }
end

return fading
