-- Which row a ticket's seat leads to, once arms have been removed. agent/model/roster.py explains.
-- The state's `roster` has for each seat its arm's row (2 bytes), and the stamp at which that took it.

local numbers = require('numbers')
local state = require('experiment').state

local ENTRY, NEAR_MS = 12, 3600000
local roster = { REMOVED = 65535 } -- in the place of a row

-- That of the arm which has the seat now, if any. A staged restore gives a roster of its own.
function roster.row(seat, packed)
  packed = packed or state.roster
  local row = ENTRY * seat < #packed and numbers.u16(packed, ENTRY * seat + 1)
  return row and row ~= roster.REMOVED and row or nil
end

-- The same, if that arm had the seat when a decision with this stamp was issued.
function roster.arm(seat, stamp)
  local row, at = roster.row(seat), ENTRY * seat + 3
  local since = row and numbers.u48(state.roster, at)
  if not row or since == 0 then return row end
  local later = numbers.u48(stamp, 1) - since
  if math.abs(later) >= NEAR_MS then return later > 0 and row or nil end
  return (numbers.u32(stamp, 7) - numbers.u32(state.roster, at + 6)) % 2 ^ 32 < 2 ^ 31 and row or nil
end

-- The settled decisions whose arms are still there.
function roster.present(settled)
  local present = {}
  for _, each in ipairs(settled) do
    if each.arm then present[#present + 1] = each end
  end
  return present
end

return roster
