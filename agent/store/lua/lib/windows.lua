-- The end of the decisions' windows: which cohorts are open, and closing those that are due.

local cohorts = require('cohorts')
local commands = require('commands')
local counts = require('counts')
local experiment = require('experiment')
local numbers = require('numbers')
local now = require('clock').now

local base, state = experiment.base, experiment.state
local MOST_WORK = 1000
local windows = {}

-- A cohort's lanes and its open decisions by seat. `under` is `base`, or where a copy of it lies.
function windows.contents(under, cohort)
  local lanes, open = {}, {}
  for field, value in pairs(commands.as_map(commands.lenient('HGETALL', under .. 'cohort:' .. cohort))) do
    local lane = string.match(field, '^lane:(.*)')
    if lane then
      lanes[#lanes + 1] = 'lane:' .. cohort .. ':' .. lane
    elseif tonumber(field) then
      open[tonumber(field)] = tonumber(value)
    end
  end
  return lanes, open
end

local function list(under, cohort, found)
  found['cohort:' .. cohort] = true
  local function ends() return cohorts.closing_time(cohort) + 1000 end
  found['owners:' .. cohort], found['totals:' .. cohort] = ends, ends
  found['contexts:' .. cohort] = state.successes_only and true or ends
  for _, lane in ipairs((windows.contents(under, cohort))) do found[lane] = ends end
end

-- For `lifetime.keys`.
function windows.list_keys(under, found)
  for _, cohort in ipairs(commands.lenient('ZRANGE', under .. 'cohorts', 0, -1)) do
    list(under, cohort, found)
  end
end

-- The same from the state alone, in case the list of cohorts was lost.
function windows.guess_keys(found)
  local closes, window, span = tonumber(state.next_close), tonumber(state.window), tonumber(state.span)
  if not (closes and window and span and span > 0) then return end
  local oldest = cohorts.at(closes - window) - 1
  for cohort = oldest, oldest + math.min(window / span + 1, 100) do list(base, cohort, found) end
end

local function oldest() return redis.call('ZRANGE', base .. 'cohorts', 0, 0)[1] end

function windows.schedule()
  local cohort = oldest()
  experiment.set('next_close', cohort and numbers.digits(cohorts.closing_time(cohort)))
end

-- A cohort's contexts cannot go before their silence has been taught.
local function is_taught(cohort)
  if not (state.context and state.successes_only) then return true end
  return require('context/silence').teach(function() return (cohort + 1) * state.span - 1 end)
end

-- Close due cohorts, a bounded amount of work at a time. It frees before it writes, so that it
-- works on a full Redis too.
function windows.close_due()
  local ended, work, column = {}, 0, state.successes_only and counts.FAILURES or counts.EXPIRED
  local cohort = oldest()
  while cohort and cohorts.closing_time(cohort) <= now and work < MOST_WORK and is_taught(cohort) do
    local lanes, open = windows.contents(base, cohort)
    for _, lane in ipairs(lanes) do redis.call('UNLINK', base .. lane) end
    redis.call('UNLINK', cohorts.key(cohort), base .. 'owners:' .. cohort, base .. 'totals:' .. cohort)
    if state.context then redis.call('UNLINK', cohorts.contexts_key(cohort)) end
    if state.guardrails then redis.call('UNLINK', base .. 'harms:' .. cohort) end
    redis.call('ZREM', base .. 'cohorts', cohort)
    for seat, count in pairs(open) do
      local arm = state.roster and require('roster').row(seat) or seat
      numbers.tally(ended, arm * counts.WIDTH + column, count)
      work = work + 1
    end
    work = work + #lanes + (state.context and MOST_WORK or 1)
    cohort = oldest()
  end
  commands.add(base .. 'counts', ended)
  windows.schedule()
end

return windows
