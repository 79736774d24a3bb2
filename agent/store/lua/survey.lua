-- A shard's queues: for each one that is named, its size and the milliseconds until its first is due.
-- Then the counts of its deliveries.

local now = require('clock').now

local shard, queues = string.match(KEYS[1], '^(.*}:)'), {}
for i, queue in ipairs(ARGV) do
  local first = redis.call('ZRANGE', shard .. queue, 0, 0, 'WITHSCORES')[2]
  queues[i] = first and { redis.call('ZCARD', shard .. queue), math.max(first - now, 0) } or { 0, 0 }
end
return { queues, require('deliveries').counts() }
