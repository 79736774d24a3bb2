-- Redis commands with many arguments or many results.
-- Shared by the experiments of one call.

local digits = require('numbers').digits

local commands = {}

function commands.as_map(flat, map)
  map = map or {}
  for i = 1, #flat, 2 do map[flat[i]] = flat[i + 1] end
  return map
end

-- A read for which a key of the wrong type is empty, so that its experiment can still be deleted.
function commands.lenient(...)
  local reply = redis.pcall(...)
  if type(reply) ~= 'table' or not reply.err then return reply end
  if string.find(tostring(reply.err), 'WRONGTYPE', 1, true) then return {} end
  return redis.call(...) -- fails as it did
end

-- Run a command with any number of arguments: `unpack` stops at 8,000.
function commands.in_parts(command, key, arguments)
  for first = 1, #arguments, 4800 do
    redis.call(command, key, unpack(arguments, first, math.min(first + 4799, #arguments)))
  end
end

-- Write fields to a hash.
function commands.set_all(key, values)
  local arguments, n = { nil, nil }, 0
  for field, value in pairs(values) do arguments[n + 1], arguments[n + 2], n = field, value, n + 2 end
  commands.in_parts('HSET', key, arguments)
end

-- Add each amount to the 64-bit integer at its index in a key.
function commands.add(key, amounts)
  local arguments, n = { nil, nil, nil, nil }, 0
  for index, amount in pairs(amounts) do
    arguments[n + 1], arguments[n + 2] = 'INCRBY', 'i64'
    arguments[n + 3], arguments[n + 4] = digits(64 * index), amount == 1 and '1' or digits(amount)
    n = n + 4
  end
  if n > 0 then commands.in_parts('BITFIELD', key, arguments) end
end

return commands
