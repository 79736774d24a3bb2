-- Lease what is due in one of a shard's queues, by moving its time on. The result is those members,
-- and the milliseconds until the next is due, if there is one.

local digits = require('numbers').digits
local now = require('clock').now

local queue, ends, most = KEYS[1], digits(now + ARGV[1]), ARGV[2]

local claimed = {}
for _, member in ipairs(redis.call('ZRANGEBYSCORE', queue, '-inf', digits(now), 'LIMIT', 0, most)) do
  if string.sub(member, -1) ~= ' ' then
    redis.call('ZADD', queue, ends, member)
    claimed[#claimed + 1] = member
  else -- a reminder, as in lib/agenda.lua
    redis.call('ZADD', queue, 'NX', digits(now), string.sub(member, 1, -2))
    redis.call('ZREM', queue, member)
  end
end
local first = redis.call('ZRANGE', queue, 0, 0, 'WITHSCORES')[2]
return { now, claimed, first and math.max(first - now, 0) or nil }
