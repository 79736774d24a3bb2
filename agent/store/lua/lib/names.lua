-- A shard's lists of names. `names` has the lasting ones in byte order, and `fleeting` has those
-- that are deleted when idle in the order of their ends. `fleeting_names` has the same in byte
-- order, so that a page need not read them all.
--
-- An agent that does not know `fleeting_names` changes `fleeting` alone, and whenever it does so
-- it drops the entries that have ended. So `fleeting` holds a mark that ended long ago: while the
-- mark is there, the two agree.

local clock = require('clock')
local commands = require('commands')
local digits = require('numbers').digits

local shard = string.match(KEYS[1], '^(.*}:)')
local lasting, fleeting, sorted = shard .. 'names', shard .. 'fleeting', shard .. 'fleeting_names'
local MARK, now = '', digits(clock.for_expiry(clock.now))
local names = {}

-- No experiment is to blame for these, so the failure must not read as damage to one.
for _, list in ipairs({ lasting, fleeting, sorted }) do
  local kind = redis.call('TYPE', list).ok
  if kind ~= 'zset' and kind ~= 'none' then error('the key ' .. list .. ' is not a sorted set') end
end

local function agree()
  return redis.call('ZRANGE', fleeting, 0, 0)[1] == MARK
    and redis.call('ZCARD', sorted) == redis.call('ZCARD', fleeting) - 1
end

local function ended(most) return redis.call('ZRANGEBYSCORE', fleeting, '(0', now, 'LIMIT', 0, most) end

-- Drop the names that have ended. The lists last as long as the last of the others.
local function trim()
  commands.in_parts('ZREM', sorted, ended(-1))
  redis.call('ZREMRANGEBYSCORE', fleeting, '(0', now)
  local last = redis.call('ZRANGE', fleeting, -1, -1, 'WITHSCORES')
  if not last[1] or last[1] == MARK then return redis.call('UNLINK', fleeting, sorted) end
  redis.call('PEXPIREAT', fleeting, digits(last[2]))
  redis.call('PEXPIREAT', sorted, digits(last[2]))
end

local function sort_again()
  redis.call('UNLINK', sorted)
  local entries = {}
  for i, name in ipairs(redis.call('ZRANGEBYSCORE', fleeting, '(0', '+inf')) do
    entries[2 * i - 1], entries[2 * i] = 0, name
  end
  commands.in_parts('ZADD', sorted, entries)
  redis.call('ZADD', fleeting, 0, MARK)
end

function names.is_lasting(name)
  return redis.call('ZRANGEBYLEX', lasting, '[' .. name, '[' .. name)[1] ~= nil
end

function names.remove(name)
  for _, list in ipairs({ lasting, fleeting, sorted }) do redis.call('ZREM', list, name) end
  trim()
end

-- List a name until `ends`, or with nil for good.
function names.keep(name, ends)
  if not ends then
    names.remove(name)
    return redis.call('ZADD', lasting, 0, name)
  end
  redis.call('ZREM', lasting, name)
  if redis.call('ZCARD', fleeting) == 0 then sort_again() end
  redis.call('ZADD', fleeting, digits(clock.for_expiry(ends)), name)
  redis.call('ZADD', sorted, 0, name)
  trim()
end

-- Bring `fleeting_names` up to date. False if that would touch over `most` names, if given.
function names.catch_up(most)
  local size = redis.call('ZCARD', fleeting)
  if size == 0 then return true end
  local behind = not agree()
  local work = behind and size or #ended((most or 0) + 1)
  if most and work > most then return false end
  if behind then sort_again() end
  if work > 0 then trim() end
  return true
end

-- The first `count` names in a range from each of the two lists. Call `catch_up` first.
function names.first(from, to, count)
  local any_fleeting = redis.call('ZCARD', fleeting) > 0
  return redis.call('ZRANGEBYLEX', lasting, from, to, 'LIMIT', 0, count),
    any_fleeting and redis.call('ZRANGEBYLEX', sorted, from, to, 'LIMIT', 0, count) or {}
end

return names
