-- The start of every script on one experiment: its keys, its state and the clock.
-- docs/storage.md describes each key. Lua cannot roll back, so scripts check first and write last.

local FORMAT = 1
local state_key = KEYS[1]
local base = string.sub(state_key, 1, -#'state' - 1)
local shard, name = string.match(base, '^(.*}:)(.*):$')

-- A row of the counts key: one 64-bit integer for each of these, for each arm.
local DECISIONS, SUCCESSES, FAILURES, EXPIRED, CANCELLED, COUNTS = 0, 1, 2, 3, 4, 5

local function pairs_of(flat)
  local map = {}
  for i = 1, #flat, 2 do map[flat[i]] = flat[i + 1] end
  return map
end

local state = pairs_of(redis.call('HGETALL', state_key))
if state.format and tonumber(state.format) > FORMAT then return { 'newer' } end

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000) + (state.test_clock_offset or 0)

-- Lua's own conversion keeps only 14 digits.
local function digits(number) return string.format('%.0f', number) end
local function exact(number) return string.format('%.17g', number) end

-- The big-endian integer in bytes `first` to `last`.
local function decode(bytes, first, last)
  local number = 0
  for i = first, last do number = number * 256 + string.byte(bytes, i) end
  return number
end

-- The 64-bit integer at an index of a bit field, which leaves trailing zeros out.
local function integer_at(bytes, index)
  return #bytes > 8 * index and decode(bytes, 8 * index + 1, 8 * index + 8) or 0
end

local function encode(number, width)
  local bytes = {}
  for i = width, 1, -1 do
    bytes[i] = number % 256
    number = (number - bytes[i]) / 256
  end
  return string.char(unpack(bytes, 1, width))
end

-- Run a command with any number of arguments: `unpack` stops at 8,000.
local function call_in_parts(command, key, arguments)
  for first = 1, #arguments, 4800 do
    redis.call(command, key, unpack(arguments, first, math.min(first + 4799, #arguments)))
  end
end

local function tally(amounts, index, amount) amounts[index] = (amounts[index] or 0) + amount end

-- Add each amount to the 64-bit integer at its index in a key.
local function add(key, amounts)
  local arguments, n = {}, 0
  for index, amount in pairs(amounts) do
    arguments[n + 1], arguments[n + 2] = 'INCRBY', 'i64'
    arguments[n + 3], arguments[n + 4] = '#' .. index, digits(amount)
    n = n + 4
  end
  call_in_parts('BITFIELD', key, arguments)
end

-- Write a field of the state, or with nil remove it, in Redis and in our copy.
local function set(field, value)
  if value == state[field] then return end
  state[field] = value
  if value then redis.call('HSET', state_key, field, value) else redis.call('HDEL', state_key, field) end
end

local function real_time(time) return digits(time - (state.test_clock_offset or 0)) end

-- Let a key go at `time`, if any, or sooner with an experiment that is deleted when idle.
local function expire(key, time)
  -- An end that is about to be pushed back could pass while this script runs.
  local idle_end = state.expires and math.max(tonumber(state.expires), now + state.idle)
  time = math.min(time or math.huge, idle_end or math.huge)
  if time == math.huge then return redis.call('PERSIST', key) end
  redis.call('PEXPIREAT', key, real_time(time))
end
