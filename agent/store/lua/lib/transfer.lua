-- A backup or a restore under way: short-lived keys in an `area` beside the experiment's own, in
-- its slot. The index holds the size of each, and they all expire together unless the transfer goes on.

local clock = require('clock')

local area = require('experiment').base .. ARGV[1] .. ':'
local index = area .. 'index'
local LIFE_MS = 600000
local transfer = { area = area, index = index, LIFE_MS = LIFE_MS, left_ms = redis.call('PTTL', index) }

function transfer.type_of(key) return redis.call('TYPE', key).ok end

function transfer.size_of(key)
  local kind = transfer.type_of(key)
  if kind == 'hash' then return redis.call('HLEN', key) end
  if kind == 'zset' then return redis.call('ZCARD', key) end
  if kind == 'list' then return redis.call('LLEN', key) end
  return kind == 'string' and 1 or 0
end

function transfer.suffixes() return redis.call('HKEYS', index) end

function transfer.prolong()
  local ends = require('numbers').digits(clock.for_expiry(clock.now + LIFE_MS))
  for _, suffix in ipairs(transfer.suffixes()) do redis.call('PEXPIREAT', area .. suffix, ends) end
  redis.call('PEXPIREAT', index, ends)
  transfer.left_ms = LIFE_MS
end

-- Whether the transfer has begun and has not lapsed. Asking keeps it alive.
function transfer.under_way()
  if transfer.left_ms > 0 and transfer.left_ms < LIFE_MS / 2 then transfer.prolong() end
  return transfer.left_ms > 0
end

return transfer
