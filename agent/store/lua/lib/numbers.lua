-- Numbers as text and as big-endian bytes.

local numbers = {}
local byte, format = string.byte, string.format

-- Lua's own conversion keeps only 14 digits.
function numbers.digits(number) return format('%.0f', number) end
function numbers.exact(number) return format('%.17g', number) end

-- The integer in bytes `first` to `last`.
function numbers.decode(bytes, first, last)
  local number = 0
  for i = first, last do number = number * 256 + byte(bytes, i) end
  return number
end

function numbers.encode(number, width)
  local bytes = {}
  for i = width, 1, -1 do
    bytes[i] = number % 256
    number = (number - bytes[i]) / 256
  end
  return string.char(unpack(bytes, 1, width))
end

function numbers.tally(amounts, index, amount) amounts[index] = (amounts[index] or 0) + amount end

return numbers
