-- A ticket is a decision's time (6 bytes), position (4), lane (4), number (2), flags and seat (2),
-- weight (4) and propensity (8). agent/model/ticket.py has the same layout.
-- Shared by the experiments of one call.

local numbers = require('numbers')

local state = require('experiment').state
local u16, u32, u48, byte = numbers.u16, numbers.u32, numbers.u48, string.byte

local ticket = {
  SIZE = 30, STAMP = 10, ARMS = 8192,
  COMPARED = 1, HOLDOUT = 2, RESTRICTED = 4, -- the flags, which lie above the seat
  -- A decision's outcome. All but the last are what its four bits hold.
  NEVER_ISSUED = 0, OPEN = 1, FAILURE = 2, SUCCESS = 3, CANCELLED = 4, CLOSED = 5,
}

function ticket.time(bytes) return u48(bytes, 1) end
function ticket.position(bytes) return u32(bytes, 7) end
function ticket.lane(bytes) return u32(bytes, 11) end
function ticket.number(bytes) return u16(bytes, 15) end

-- The time, lane and number of the ticket that follows `at` bytes.
function ticket.place(bytes, at)
  local a, b, c, d, e, f, _, _, _, _, g, h, i, j, k, l = byte(bytes, at + 1, at + 16)
  return ((((a * 256 + b) * 256 + c) * 256 + d) * 256 + e) * 256 + f, ((g * 256 + h) * 256 + i) * 256 + j, k * 256 + l
end

-- A ticket has its position modulo 2^32.
function ticket.full_position(bytes) return state.issued - (state.issued - ticket.position(bytes)) % 2 ^ 32 end

-- Its seat, its arm's row or false if that has been removed, and its flags.
function ticket.seat(bytes)
  local kind = u16(bytes, 17)
  local seat = kind % ticket.ARMS
  return seat, not state.roster and seat or require('roster').arm(seat, bytes) or false, (kind - seat) / ticket.ARMS
end

-- What the modules that count are told of a report: a ticket, and then its outcome.
function ticket.settled(report)
  local seat, arm, flags = ticket.seat(report)
  return {
    report = report, time = u48(report, 1), outcome = byte(report, ticket.SIZE + 1),
    arm = arm, seat = seat, flags = flags,
  }
end

-- In a ranking, it is the decision's position in its list.
function ticket.weight(bytes) return ticket.float(u32(bytes, 19)) end

function ticket.float(bits)
  local exponent = (bits - bits % 2 ^ 23) / 2 ^ 23
  return exponent == 0 and 0 or math.ldexp(2 ^ 23 + bits % 2 ^ 23, exponent - 150)
end

-- With guardrails, how many times likelier the control was than this arm. guardrails.py has the code.
function ticket.odds(bytes)
  local code = u16(bytes, 21) % 1024
  return code == 0 and 0 or 2 ^ ((code - 512) / 32)
end

return ticket
