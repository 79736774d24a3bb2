-- The start of every script on a transfer: short-lived keys beside an experiment's own, in its
-- slot. The index holds the size of each, and they all expire together unless the transfer goes on.

local area = base .. ARGV[1] .. ':'
local index_key = area .. 'index'
local LIFE_MS = 600000

local function type_of(key) return redis.call('TYPE', key).ok end

local function size_of(key)
  local kind = type_of(key)
  if kind == 'hash' then return redis.call('HLEN', key) end
  if kind == 'zset' then return redis.call('ZCARD', key) end
  if kind == 'list' then return redis.call('LLEN', key) end
  return kind == 'string' and 1 or 0
end

local function suffixes() return redis.call('HKEYS', index_key) end

local function prolong()
  local ends = real_time(now + LIFE_MS)
  for _, suffix in ipairs(suffixes()) do redis.call('PEXPIREAT', area .. suffix, ends) end
  redis.call('PEXPIREAT', index_key, ends)
end

local left = redis.call('PTTL', index_key)
local under_way = left > 0
if under_way and left < LIFE_MS / 2 then
  prolong()
  left = LIFE_MS
end
