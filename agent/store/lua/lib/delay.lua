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
        local left = math.max(0, numbers.decode(copy, at + 1, at + 8) - count)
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

function delay.settled(settled)
  local delays, cancels = {}, {}
  for _, each in ipairs(settled) do
    if each.outcome == ticket.SUCCESS then tally(delays, delay.bin(now - each.time), 1) end
    if each.outcome == ticket.CANCELLED then cancels[#cancels + 1] = each end
  end
  commands.add(base .. 'delays', delays)
  if #cancels > 0 then unshow(cancels) end
end

function delay.sums()
  local delays = redis.call('GET', base .. 'delays') or ''
  return { tonumber(state.last_issue or 0), delays, redis.call('HGETALL', base .. 'buckets') }
end

return delay
