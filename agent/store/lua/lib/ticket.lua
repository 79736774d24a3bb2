-- A ticket is a decision's time (6 bytes), position (4), lane (4), number (2), flags and arm (2),
-- weight (4) and propensity (8). agent/model/ticket.py has the same layout.

local decode = require('numbers').decode

local ticket = {
  SIZE = 30, STAMP = 10, ARMS = 8192,
  -- A decision's outcome. All but the last are what its four bits hold.
  NEVER_ISSUED = 0, OPEN = 1, FAILURE = 2, SUCCESS = 3, CANCELLED = 4, CLOSED = 5,
}

function ticket.time(bytes) return decode(bytes, 1, 6) end
function ticket.position(bytes) return decode(bytes, 7, 10) end
function ticket.lane(bytes) return decode(bytes, 11, 14) end
function ticket.number(bytes) return decode(bytes, 15, 16) end

function ticket.weight(bytes)
  local bits = decode(bytes, 19, 22)
  local exponent = math.floor(bits / 2 ^ 23)
  return exponent == 0 and 0 or math.ldexp(2 ^ 23 + bits % 2 ^ 23, exponent - 150)
end

return ticket
