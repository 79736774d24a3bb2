-- In a ranking, a unit's list is its latest ticket at each position.

local ticket = require('ticket')

local lists = {}

-- The set of their offsets among the unit's tickets.
function lists.latest(tickets)
  local taken, offsets = {}, {}
  for at = #tickets - ticket.SIZE, 0, -ticket.SIZE do
    local position = ticket.weight(string.sub(tickets, at + 1, at + ticket.SIZE))
    offsets[at], taken[position] = not taken[position] or nil, true
  end
  return offsets
end

return lists
