-- Recent traffic, from which an experiment's health is judged. Nothing else depends on it, so a
-- write that Redis refuses is let go.
--
-- A sign counts something that should be rare, and wears off as ordinary traffic goes by.
-- A point is the totals at one moment. Points are kept ever more sparsely into the past.

local experiment = require('experiment')
local numbers = require('numbers')
local now = require('clock').now

local base, state = experiment.base, experiment.state
local key = base .. 'recent'
local HALF_LIFE_MS, MOST_LEVELS, PLACES = 2 * 86400000, 20, 4
-- Each sign wears off by a count in the state, of decisions issued or settled, over a horizon. It
-- stops at a level from which a mended fault is soon forgotten.
local SIGNS = {
  restricted = { pace = 'issued', horizon = 200, most = 3 },
  limited = { pace = 'issued', horizon = 5000, most = 1 }, -- by `eligible`, while there is a control
  dominant = { pace = 'issued', horizon = 1000, most = 0.55 },
  behind = { pace = 'issued', horizon = 1000, most = 1 },
  contextless = { pace = 'evidence', horizon = 1000, most = 1 },
  outdated = { pace = 'evidence', horizon = 200, most = 1 },
  late = { pace = 'evidence', horizon = 200, most = 3 },
  unmatched = { pace = 'evidence', horizon = 200, most = 0.5 },
  ambiguous = { pace = 'evidence', horizon = 200, most = 0.25 },
  doubtful = { pace = 'evidence', horizon = 200, most = 1 },
}
local recent = {}

-- Each value starts with the incarnation, since an older agent's delete leaves this key behind.
local function stored(values) return state.incarnation .. ' ' .. table.concat(values, ' ') end

local function write(field, values)
  redis.pcall('HSET', key, field, stored(values))
  experiment.renew('recent')
end

local function own(value)
  if value and string.sub(value, 1, 16) == state.incarnation then return string.sub(value, 18) end
end

local function level(sign, value)
  local amount, count, time = string.match(own(value) or '', '(%S+) (%S+) (%S+)')
  if not amount then return 0 end
  local traffic, wait = math.max(0, state[SIGNS[sign].pace] - count), math.max(0, now - time)
  return amount * math.exp(-traffic / SIGNS[sign].horizon) * 2 ^ (-wait / HALF_LIFE_MS)
end

-- Call once the state counts the `among` ordinary ones that came with these. A sign that goes with
-- a steady share of the traffic settles at the horizon times that share.
function recent.sign(sign, amount, among)
  local pace, horizon, most = SIGNS[sign].pace, SIGNS[sign].horizon, SIGNS[sign].most
  if among > 0 then amount = amount * horizon / among * (1 - math.exp(-among / horizon)) end
  local total = math.min(level(sign, redis.call('HGET', key, sign)) + amount, most * horizon)
  write(sign, { string.format('%.6g', total), state[pace], numbers.digits(now) })
end

local function point(group)
  local counts = require('counts')
  local packed = redis.call('GET', base .. 'counts') or ''
  if state.roster then packed = require('departed').counts() .. packed end -- it is a whole row
  local values = {
    now, state.issued, state.evidence,
    counts.total(packed, counts.SUCCESSES), counts.total(packed, counts.CANCELLED), unpack(group),
  }
  for i, value in ipairs(values) do values[i] = numbers.digits(value) end
  return values
end

-- As in a binary counter, a point at every 2^L steps takes one of the places at level L.
local function place(before, after)
  local rank = 0
  while rank < MOST_LEVELS and math.floor(after / 2) > math.floor(before / 2) do
    rank, before, after = rank + 1, math.floor(before / 2), math.floor(after / 2)
  end
  return rank .. ':' .. math.floor(after / (rank < MOST_LEVELS and 2 or 1)) % PLACES
end

-- These decisions have taken their count from one step to a later one. The first point since the
-- last reward is never thinned out, since it says where the rewards stopped.
function recent.issued(before, after, count)
  local values = point({ 0, 0, 0, 0, count })
  write('issued:' .. place(before, after), values)
  local first = own(redis.call('HGET', key, 'unrewarded')) or ''
  local settled, cancelled = string.match(first, '%S+ %S+ (%S+) %S+ (%S+)')
  if not settled or settled - cancelled ~= values[3] - values[5] then
    redis.pcall('HSET', key, 'unrewarded', stored(values))
  end
end

-- Likewise for those settled, or else these end a `silence`. One silence of each size is kept.
function recent.settled(before, after, settled, silence)
  local oldest, newest = math.huge, 0
  for i = 1, #settled do
    local time = settled[i].time
    if time < oldest then oldest = time end
    if time > newest then newest = time end
  end
  local values = point({ #settled, math.max(0, now - newest), math.max(0, now - oldest), silence or 0 })
  if silence then write('silence:' .. math.floor(math.log(silence) / math.log(2)), values) end
  if after > before then write('settled:' .. place(before, after), values) end
end

-- The signs' levels as they are now, and the points.
function recent.read()
  local signs, points = {}, {}
  for field, value in pairs(require('commands').as_map(redis.call('HGETALL', key))) do
    if SIGNS[field] then
      signs[#signs + 1] = field .. ' ' .. level(field, value) / SIGNS[field].horizon
    else
      points[#points + 1] = own(value)
    end
  end
  return { signs, points, tonumber(state.evidence_at or 0) }
end

return recent
