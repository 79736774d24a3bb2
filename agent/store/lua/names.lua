-- The first names of one shard in a range, and all those that are deleted when idle.

local from, to, limit = ARGV[1], ARGV[2], ARGV[3]

local fleeting = string.gsub(KEYS[1], 'names$', 'fleeting')
local now = redis.call('TIME')[1] .. '000'
return {
  'ok',
  redis.call('ZRANGEBYLEX', KEYS[1], from, to, 'LIMIT', 0, limit),
  redis.call('ZRANGEBYSCORE', fleeting, now, '+inf'),
}
