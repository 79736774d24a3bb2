-- A ticket is a decision's time (6 bytes), position (4), lane (4), number (2), flags and seat (2),
-- weight (4) and propensity (8). agent/model/ticket.py has the same layout.
-- Shared by the experiments of one call.

local numbers = require('numbers')

local state = require('experiment').state
local u16, u32, u48, byte = numbers.u16, numbers.u32, numbers.u48, string.byte
local SIZE, ARMS = 30, 8192

local ticket = {
  SIZE = SIZE, STAMP = 10, ARMS = ARMS,
  COMPARED = 1, HOLDOUT = 2, RESTRICTED = 4, -- the flags, which lie above the seat
  -- A decision's outcome. All but the last are what its four bits hold.
  NEVER_ISSUED = 0, OPEN = 1, FAILURE = 2, SUCCESS = 3, CANCELLED = 4, CLOSED = 5,
}

function ticket.time(bytes) return u48(bytes, 1) end
function ticket.position(bytes) return u32(bytes, 7) end
function ticket.lane(bytes) return u32(bytes, 11) end
function ticket.number(bytes) return u16(bytes, 15) end

-- A ticket has its position modulo 2^32.
function ticket.full_position(bytes) return state.issued - (state.issued - ticket.position(bytes)) % 2 ^ 32 end

-- What the modules that count are told of a report: a ticket, and then its outcome. `arm` is its arm's row,
-- or false if that has been removed. The other results are its lane and its number.
function ticket.settled(report)
  local t1, t2, t3, t4, t5, t6, p1, p2, p3, p4, l1, l2, l3, l4, n1, n2, k1, k2 = byte(report, 1, 18)
  local kind = k1 * 256 + k2
  local seat = kind % ARMS
  return {
    report = report, outcome = byte(report, SIZE + 1), seat = seat, flags = (kind - seat) / ARMS,
    arm = not state.roster and seat or require('roster').arm(seat, report) or false,
    time = ((((t1 * 256 + t2) * 256 + t3) * 256 + t4) * 256 + t5) * 256 + t6,
    position = ((p1 * 256 + p2) * 256 + p3) * 256 + p4,
  }, ((l1 * 256 + l2) * 256 + l3) * 256 + l4, n1 * 256 + n2
end

-- In a ranking, it is the decision's position in its list.
function ticket.weight(bytes) return ticket.float(byte(bytes, 19, 22)) end

-- From the four bytes of one that is not negative.
function ticket.float(a, b, c, d)
  local exponent = 2 * a + (b - b % 128) / 128
  return exponent == 0 and 0 or (((128 + b % 128) * 256 + c) * 256 + d) * 2 ^ (exponent - 150)
end

-- With guardrails, how many times likelier the control was than this arm. guardrails.py has the code.
function ticket.odds(bytes)
  local code = u16(bytes, 21) % 1024
  return code == 0 and 0 or 2 ^ ((code - 512) / 32)
end

return ticket
