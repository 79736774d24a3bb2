-- How the shard's webhook deliveries have ended, for the metrics.

local key = string.match(KEYS[1], '^(.*}:)') .. 'deliveries'
local LIFE_MS = '2592000000'
local deliveries = {}

function deliveries.count(result)
  redis.call('HINCRBY', key, result, 1)
  redis.call('PEXPIRE', key, LIFE_MS)
end

function deliveries.counts() return redis.call('HGETALL', key) end

return deliveries
