-- Numbers as text and as big-endian bytes.
-- Shared by the experiments of one call.

local numbers = {}
local byte, char, format = string.byte, string.char, string.format

-- Lua's own conversion keeps only 14 digits. It is also several times slower, and so is handing
-- Redis a number.
function numbers.digits(whole) return format('%d', whole) end
function numbers.exact(number) return format('%.17g', number) end

-- A list of numbers as text, and back. No text is an empty list.
function numbers.joined(list)
  local words = {}
  for i, number in ipairs(list) do words[i] = format('%.17g', number) end
  return table.concat(words, ' ')
end

function numbers.parsed(text)
  local list = {}
  for word in string.gmatch(text or '', '%S+') do list[#list + 1] = tonumber(word) end
  return list
end

-- The integer in the 2, 4, 6 or 8 bytes from `first` on.
function numbers.u16(bytes, first)
  local a, b = byte(bytes, first, first + 1)
  return a * 256 + b
end

function numbers.u32(bytes, first)
  local a, b, c, d = byte(bytes, first, first + 3)
  return ((a * 256 + b) * 256 + c) * 256 + d
end

function numbers.u48(bytes, first)
  local a, b, c, d, e, f = byte(bytes, first, first + 5)
  return ((((a * 256 + b) * 256 + c) * 256 + d) * 256 + e) * 256 + f
end

function numbers.u64(bytes, first) return numbers.u16(bytes, first) * 2 ^ 48 + numbers.u48(bytes, first + 2) end

-- The last `width` bytes of an integer, for a width of up to 8.
function numbers.encode(n, width)
  if width > 4 then return numbers.encode((n - n % 2 ^ 32) / 2 ^ 32, width - 4) .. numbers.encode(n, 4) end
  local d, cd, bcd = n % 256, n % 65536, n % 16777216
  local four = char((n % 2 ^ 32 - bcd) / 16777216, (bcd - cd) / 65536, (cd - d) / 256, d)
  return width == 4 and four or string.sub(four, -width)
end

function numbers.tally(amounts, index, amount) amounts[index] = (amounts[index] or 0) + amount end

return numbers
