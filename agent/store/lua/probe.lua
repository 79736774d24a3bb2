-- Fail unless the store takes writes, and leave nothing behind.

local key = KEYS[1] .. ':undeclared' -- as most keys of the other scripts are

redis.call('SET', key, 1)
redis.call('DEL', key)
return { 'ok' }
