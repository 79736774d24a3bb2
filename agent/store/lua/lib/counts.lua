-- A row of counts: one 64-bit integer for each of these columns. `counts` has a row for each arm.

local decode = require('numbers').decode
local ticket = require('ticket')

local counts = { DECISIONS = 0, SUCCESSES = 1, FAILURES = 2, EXPIRED = 3, CANCELLED = 4, WIDTH = 5 }

counts.COLUMN_OF = {
  [ticket.FAILURE] = counts.FAILURES,
  [ticket.SUCCESS] = counts.SUCCESSES,
  [ticket.CANCELLED] = counts.CANCELLED,
}

-- Redis leaves trailing zeros out.
function counts.at(packed, arm, column)
  local first = 8 * (arm * counts.WIDTH + column)
  return #packed > first and decode(packed, first + 1, first + 8) or 0
end

function counts.rows(packed) return math.ceil(#packed / (8 * counts.WIDTH)) end

return counts
