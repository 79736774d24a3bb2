-- Fail unless the store takes writes, and leave nothing behind.

redis.call('SET', KEYS[1], 1)
redis.call('DEL', KEYS[1])
return { 'ok' }
