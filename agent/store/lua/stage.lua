-- Add a piece of a key to a restore, if it was checked against the right shape: the number of arms,
-- the reward type, the features, whether any arm has been removed, and the positions.
-- The result is that shape, so a call with no piece asks for it.

local transfer = require('transfer')

local checked_for, suffix, command, size, at = unpack(ARGV, 2, 6)

local arms, reward_type, context, roster, positions =
  unpack(redis.call('HMGET', transfer.area .. 'state', 'arms', 'reward_type', 'context', 'roster', 'positions'))
if not (transfer.under_way() and arms) then return { 'gone' } end
local shape = table.concat({ arms, reward_type or 'binary', context or '', roster and '1' or '0', positions or '1' }, ' ')
if not suffix then return { 'ok', shape } end
if checked_for ~= shape then return { 'gone' } end

local key, items = transfer.area .. suffix, { unpack(ARGV, 7) }
if command == 'RPUSH' then
  local length = redis.call('LLEN', key)
  if length >= at + #items then return { 'ok' } end -- a resend
  if length ~= tonumber(at) then return { 'unsound', 'a piece of the ' .. string.match(suffix, '%a+') .. ' is missing' } end
elseif command == 'ZADD' then
  for i = 1, #items, 2 do items[i], items[i + 1] = items[i + 1], items[i] end
end
redis.call(command, key, unpack(items))
redis.call('PEXPIRE', key, transfer.left_ms)
redis.call('HSET', transfer.index, suffix, size)
return { 'ok' }
