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
local HORIZON, HALF_LIFE_MS, MOST_LEVELS = 200, 2 * 86400000, 20
-- The count in the state by which each sign wears off: decisions issued, or those settled.
local PACE = {
  restricted = 'issued', dominant = 'issued',
  late = 'evidence', unmatched = 'evidence', ambiguous = 'evidence',
}
local recent = {}

-- Each value starts with the incarnation, since an older agent's delete leaves this key behind.
local function write(field, values)
  redis.pcall('HSET', key, field, state.incarnation .. ' ' .. table.concat(values, ' '))
  experiment.renew('recent')
end

local function own(value)
  if value and string.sub(value, 1, 16) == state.incarnation then return string.sub(value, 18) end
end

local function level(sign, value)
  local amount, count, time = string.match(own(value) or '', '(%S+) (%S+) (%S+)')
  if not amount then return 0 end
  local traffic, wait = math.max(0, state[PACE[sign]] - count), math.max(0, now - time)
  return amount * math.exp(-traffic / HORIZON) * 2 ^ (-wait / HALF_LIFE_MS)
end

-- Call once the state counts the `among` ordinary ones that came with these. A sign that goes with
-- a steady share of the traffic settles at HORIZON times that share.
function recent.sign(sign, amount, among)
  if among > 0 then amount = amount * HORIZON / among * (1 - math.exp(-among / HORIZON)) end
  local total = math.min(level(sign, redis.call('HGET', key, sign)) + amount, 3 * HORIZON)
  write(sign, { string.format('%.6g', total), state[PACE[sign]], numbers.digits(now) })
end

local function point(field, rewards)
  local counts = require('counts')
  local packed = redis.call('GET', base .. 'counts') or ''
  local values = {
    now, state.issued, state.evidence,
    counts.total(packed, counts.SUCCESSES), counts.total(packed, counts.CANCELLED), unpack(rewards),
  }
  for i, value in ipairs(values) do values[i] = numbers.digits(value) end
  write(field, values)
end

-- As in a binary counter, a point at every 2^L steps takes one of two places at level L.
local function place(before, after)
  local rank = 0
  while rank < MOST_LEVELS and math.floor(after / 2) > math.floor(before / 2) do
    rank, before, after = rank + 1, math.floor(before / 2), math.floor(after / 2)
  end
  return rank .. ':' .. math.floor(after / (rank < MOST_LEVELS and 2 or 1)) % 2
end

-- The decisions issued have gone from one step of their count to a later one.
function recent.issued(before, after) point('issued:' .. place(before, after), { 0, 0, 0, 0 }) end

-- Likewise for those settled, or else these end a `silence`. One silence of each size is kept.
function recent.settled(before, after, settled, silence)
  local least, most = math.huge, 0
  for _, each in ipairs(settled) do
    local delay = math.max(0, now - each.time)
    least, most = math.min(least, delay), math.max(most, delay)
  end
  local rewards = { #settled, least, most, silence or 0 }
  if silence then point('silence:' .. math.floor(math.log(silence) / math.log(2)), rewards) end
  if after > before then point('settled:' .. place(before, after), rewards) end
end

-- The signs' levels as they are now, and the points.
function recent.read()
  local signs, points = {}, {}
  for field, value in pairs(require('commands').as_map(redis.call('HGETALL', key))) do
    if PACE[field] then
      signs[#signs + 1] = field .. ' ' .. level(field, value) / HORIZON
    else
      points[#points + 1] = own(value)
    end
  end
  return { signs, points, tonumber(state.evidence_at or 0) }
end

return recent
