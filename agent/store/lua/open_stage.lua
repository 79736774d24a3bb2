-- Begin a restore with a record and a state. Until it is published, the state also holds how many
-- `arms` and other `keys` there are.

local transfer = require('transfer')

local record = ARGV[2]

local area = transfer.area

local refusal = require('presence').taken()
if refusal then return refusal end
if transfer.under_way() then return { 'ok' } end -- a resend

redis.call('SET', area .. 'record', record)
redis.call('UNLINK', area .. 'state')
redis.call('HSET', area .. 'state', unpack(ARGV, 3))
redis.call('HSET', transfer.index, 'record', 1, 'state', transfer.size_of(area .. 'state'))
transfer.prolong()
return { 'ok' }
