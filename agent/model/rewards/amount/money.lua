-- An amount is a whole number of steps, as 10 bytes: a high limb, offset so that it has no sign,
-- and a low one. steps.py has the same layout.

local numbers = require('numbers')

local cap = tonumber(require('experiment').state.cap or 0) -- harms have caps of their own
local encode, LIMB, OFFSET, PARTS = numbers.encode, 2 ^ 28, 2 ^ 47, 1e7
local money = { SIZE = 10, CAP = cap, LIMB = LIMB, ZERO = encode(OFFSET, 6) .. encode(0, 4) }
local known_steps = {} -- each amount is asked about many times

function money.limbs(amount) return numbers.u48(amount, 1) - OFFSET, numbers.u32(amount, 7) end

function money.split(whole) return math.floor(whole / LIMB), whole % LIMB end

function money.sum(one, other)
  if one == money.ZERO then return other end
  local high, low = money.limbs(one)
  local other_high, other_low = money.limbs(other)
  local carry, rest = money.split(low + other_low)
  return encode(OFFSET + high + other_high + carry, 6) .. encode(rest, 4)
end

-- Exact far beyond the cap, which is all that comparing needs.
function money.steps(amount)
  if not known_steps[amount] then
    local high, low = money.limbs(amount)
    known_steps[amount] = high * LIMB + low
  end
  return known_steps[amount]
end

function money.counted(total)
  local steps = known_steps[total] or money.steps(total)
  return steps < 0 and 0 or steps > cap and cap or steps
end

-- What counts, in parts of the cap, and its square. Both are whole, so a refund takes them back exactly.
function money.parts(total)
  local parts = money.counted(total) / cap * PARTS
  return math.floor(parts + 0.5), math.floor(parts * parts + 0.5)
end

return money
