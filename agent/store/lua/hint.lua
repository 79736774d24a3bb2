-- Workers tell each other which shards' queues they are working through, so that none has to poll them
-- all. The result is those that nobody has vouched for of late, as when their worker has died.

local commands = require('commands')
local digits = require('numbers').digits
local now = require('clock').now

local key, patience, busy = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2]) -- the rest are done with
local LIFE_MS = 86400000

commands.in_parts('ZREM', key, { unpack(ARGV, 3 + busy) })
for i = 3, 2 + busy do redis.call('ZADD', key, digits(now), ARGV[i]) end
if busy > 0 then redis.call('PEXPIRE', key, LIFE_MS) end
return redis.call('ZRANGEBYSCORE', key, '-inf', digits(now - patience))
