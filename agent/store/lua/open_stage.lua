-- Begin a restore with a record and a state. Until it is published, the state also holds how many
-- `arms` and other `keys` there are.

local record = ARGV[2]

if state.format then return { 'exists' } end
if under_way then return { 'ok' } end -- a resend

redis.call('SET', area .. 'record', record)
redis.call('UNLINK', area .. 'state')
redis.call('HSET', area .. 'state', unpack(ARGV, 3))
redis.call('HSET', index_key, 'record', 1, 'state', size_of(area .. 'state'))
prolong()
return { 'ok' }
