-- Add a piece of a key to a restore, if it was checked against the right number of arms. The result
-- is that number, so a call with no piece asks for it.

local transfer = require('transfer')

local checked_for, suffix, command, size, at = unpack(ARGV, 2, 6)

local arms = transfer.under_way() and redis.call('HGET', transfer.area .. 'state', 'arms')
if not arms then return { 'gone' } end
if not suffix then return { 'ok', arms } end
if checked_for ~= arms then return { 'gone' } end

local key, items = transfer.area .. suffix, { unpack(ARGV, 7) }
if command == 'RPUSH' then
  local length = redis.call('LLEN', key)
  if length >= at + #items then return { 'ok', arms } end -- a resend
  if length ~= tonumber(at) then return { 'unsound', 'a piece of the log is missing' } end
elseif command == 'ZADD' then
  for i = 1, #items, 2 do items[i], items[i + 1] = items[i + 1], items[i] end
end
redis.call(command, key, unpack(items))
redis.call('PEXPIRE', key, transfer.left_ms)
redis.call('HSET', transfer.index, suffix, size)
return { 'ok', arms }
