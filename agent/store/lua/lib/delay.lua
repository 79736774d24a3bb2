-- When only successes are reported, the posterior needs the ages of the decisions and the delays
-- of the successes. policies/evidence/delay.py has the maths.
--
-- `shown` is each arm's decisions less its cancels. A bucket is stored as a copy of `shown` from
-- just before its first decision, after the time of the decision before that. Its counts are the
-- difference from the next copy, so deleting a copy merges two buckets.

local commands = require('commands')
local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')
local now = require('clock').now

local base, state, tally = experiment.base, experiment.state, numbers.tally
local REACHED, LONGEST_LAG = 128, 129 -- in `delays`, past the last bin
local delay = {}

function delay.issued(by_arm, spare_buckets)
  local last = tonumber(state.last_issue or 0)
  if math.floor(now / 1000) > math.floor(last / 1000) then
    local shown = redis.call('GET', base .. 'shown') or ''
    redis.call('HSET', base .. 'buckets', numbers.digits(now), numbers.encode(last, 6) .. shown)
    for start in string.gmatch(spare_buckets, '%d+') do
      redis.call('HDEL', base .. 'buckets', start)
    end
  end
  experiment.set('last_issue', numbers.digits(math.max(last, now)))
  commands.add(base .. 'shown', by_arm)
end

-- Take cancelled decisions out of `shown`, and out of every copy made since they were issued.
local function unshow(cancels)
  local shown = {}
  for _, cancel in ipairs(cancels) do tally(shown, cancel.arm, -1) end
  commands.add(base .. 'shown', shown)
  for start, copy in pairs(commands.as_map(redis.call('HGETALL', base .. 'buckets'))) do
    local before, began = {}, tonumber(start)
    for _, cancel in ipairs(cancels) do
      if cancel.time < began then tally(before, cancel.arm, 1) end
    end
    for arm, count in pairs(before) do
      local at = 6 + 8 * arm
      if at < #copy then
        local left = math.max(0, numbers.u64(copy, at + 1) - count)
        copy = string.sub(copy, 1, at) .. numbers.encode(left, 8) .. string.sub(copy, at + 9)
      end
    end
    if next(before) then redis.call('HSET', base .. 'buckets', start, copy) end
  end
end

function delay.bin(milliseconds)
  if milliseconds <= 125 then return 0 end -- ceil would give -0, which Redis refuses as an index
  return math.ceil(4 * math.log(milliseconds / 125) / math.log(2) - 1e-12)
end

function delay.occurred(each)
  return (each.occurred or 0) > 0 and math.min(math.max(each.occurred, each.time), now) or now
end

-- How far the reports have reached, and the longest that one has taken. They are kept only once an
-- observe has said when it occurred, and one that does not say is taken to have occurred just now.
local function note_reach(timed, latest, earliest)
  local key = base .. 'delays'
  if not timed and redis.call('STRLEN', key) <= 8 * REACHED then return end
  local old = redis.call('BITFIELD', key, 'GET', 'i64', '#' .. REACHED, 'GET', 'i64', '#' .. LONGEST_LAG)
  redis.call('BITFIELD', key,
    'SET', 'i64', '#' .. REACHED, numbers.digits(math.max(old[1], latest)),
    'SET', 'i64', '#' .. LONGEST_LAG, numbers.digits(math.max(old[2], now - earliest)))
end

function delay.settled(settled)
  local delays, cancels, timed, latest, earliest = {}, {}, false, 0, now
  for _, each in ipairs(settled) do
    if each.outcome == ticket.SUCCESS then
      local occurred = delay.occurred(each)
      timed = timed or (each.occurred or 0) > 0
      latest, earliest = math.max(latest, occurred), math.min(earliest, occurred)
      tally(delays, delay.bin(occurred - each.time), 1)
    end
    if each.outcome == ticket.CANCELLED then cancels[#cancels + 1] = each end
  end
  commands.add(base .. 'delays', delays)
  if latest > 0 then note_reach(timed, latest, earliest) end
  if #cancels > 0 then unshow(cancels) end
end

function delay.sums()
  local delays = redis.call('GET', base .. 'delays') or ''
  local counts, gone = require('counts'), state.roster and require('departed').counts() or ''
  local departed = counts.at(gone, 0, counts.DECISIONS) - counts.at(gone, 0, counts.CANCELLED)
  return { tonumber(state.last_issue or 0), delays, redis.call('HGETALL', base .. 'buckets'), departed }
end

return delay
