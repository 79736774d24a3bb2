-- A row of counts: one 64-bit integer for each of these columns. `counts` has a row for each arm.
-- Shared by the experiments of one call.

local numbers = require('numbers')
local ticket = require('ticket')

local tally, u64 = numbers.tally, numbers.u64
local counts = { DECISIONS = 0, SUCCESSES = 1, FAILURES = 2, EXPIRED = 3, CANCELLED = 4, WIDTH = 5 }

counts.COLUMN_OF = {
  [ticket.FAILURE] = counts.FAILURES,
  [ticket.SUCCESS] = counts.SUCCESSES,
  [ticket.CANCELLED] = counts.CANCELLED,
}

-- Count a decision under its `outcome`, and no longer under what it `was`, if it had one before.
function counts.tally(added, row, each)
  local first, was = row * counts.WIDTH, counts.COLUMN_OF[each.was]
  tally(added, first + counts.COLUMN_OF[each.outcome], 1)
  if was then tally(added, first + was, -1) end
end

-- Redis leaves trailing zeros out.
function counts.at(packed, arm, column)
  local first = 8 * (arm * counts.WIDTH + column)
  return #packed > first and u64(packed, first + 1) or 0
end

function counts.rows(packed) return math.ceil(#packed / (8 * counts.WIDTH)) end

-- A column's sum over all arms, modulo 2^40.
function counts.total(packed, column)
  local total, byte = 0, string.byte
  for at = 8 * column + 4, #packed - 4, 8 * counts.WIDTH do
    local a, b, c, d, e = byte(packed, at, at + 4)
    total = total + (((a * 256 + b) * 256 + c) * 256 + d) * 256 + e
  end
  return total
end

return counts
