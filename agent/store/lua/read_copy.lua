-- A page of a copy, from a position in its nth key. The result is where the next page starts, with
-- 0 for no key, and for each piece {suffix, size, position, items}.

local transfer = require('transfer')
local digits = require('numbers').digits

local n, position, most_entries = tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])

local area = transfer.area
local MOST_BYTES, MOST_PIECES = 500000, 64

if not transfer.under_way() then return { 'gone' } end
-- A context, or a piece of a model, can be hundreds of times as long as any other entry.
local at_once = redis.call('HGET', area .. 'state', 'context') and math.min(most_entries, 100) or most_entries

local others = {}
for _, suffix in ipairs(transfer.suffixes()) do
  if suffix ~= 'state' and suffix ~= 'record' then others[#others + 1] = suffix end
end
table.sort(others)

-- Some items, and the position after them, which is '0' at the end.
local function read(key, size)
  local kind = transfer.type_of(key)
  if kind == 'string' then return { redis.call('GET', key) }, '0' end
  if kind == 'zset' then return redis.call('ZRANGE', key, 0, -1, 'WITHSCORES'), '0' end
  if kind == 'hash' then
    local scanned = redis.call('HSCAN', key, position, 'COUNT', at_once)
    return scanned[2], scanned[1]
  end
  local after = math.min(position + at_once, size)
  if tonumber(position) >= size then return {}, '0' end
  return redis.call('LRANGE', key, position, digits(after - 1)), after < size and digits(after) or '0'
end

local pieces, bytes, count = {}, 0, 0
while n <= #others and bytes < MOST_BYTES and count < most_entries and #pieces < MOST_PIECES do
  local size = tonumber(redis.call('HGET', transfer.index, others[n]))
  if transfer.size_of(area .. others[n]) ~= size then return { 'gone' } end
  local items, after = read(area .. others[n], size)
  pieces[#pieces + 1] = { others[n], size, position, items }
  for _, item in ipairs(items) do bytes = bytes + #item end
  count, position = count + #items, after
  if after == '0' then n = n + 1 end
end
return { 'ok', n <= #others and n or 0, position, pieces }
