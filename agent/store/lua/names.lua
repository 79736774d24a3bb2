-- The first names of one shard in a range.

local from, to, limit = ARGV[1], ARGV[2], ARGV[3]

return { 'ok', redis.call('ZRANGEBYLEX', KEYS[1], from, to, 'LIMIT', 0, limit) }
