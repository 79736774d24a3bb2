-- Which of a unit's tickets matter.
-- Shared by the experiments of one call.

local cohorts = require('cohorts')
local ticket = require('ticket')
local now = require('clock').now

local state, TICKET = require('experiment').state, ticket.SIZE
local holdings = {}

-- In a ranking, a unit's list is its latest ticket at each position. This is the set of their offsets.
function holdings.listed(tickets)
  local taken, offsets = {}, {}
  for at = #tickets - TICKET, 0, -TICKET do
    local position = ticket.weight(string.sub(tickets, at + 1, at + TICKET))
    offsets[at], taken[position] = not taken[position] or nil, true
  end
  return offsets
end

-- Those that a choose would give back, if their arms are servable.
function holdings.current(tickets)
  local found, listed = {}, state.positions and holdings.listed(tickets) or { [#tickets - TICKET] = true }
  for at = 0, #tickets - TICKET, TICKET do
    local held = string.sub(tickets, at + 1, at + TICKET)
    if listed[at] and now < ticket.time(held) + state.sticky and cohorts.outcome(held) ~= ticket.CANCELLED then
      found[#found + 1] = held
    end
  end
  return found
end

-- Drop the oldest ticket that has no reward: those that have one expose a resent reward.
function holdings.without_one(tickets)
  local drop, listed = nil, state.positions and holdings.listed(tickets) or {}
  for at = 0, #tickets - TICKET, TICKET do
    local outcome = not listed[at] and cohorts.outcome(string.sub(tickets, at + 1, at + TICKET))
    drop = drop or outcome and at or nil
    if outcome and outcome ~= ticket.SUCCESS and outcome ~= ticket.FAILURE then
      drop = at
      break
    end
  end
  return string.sub(tickets, 1, drop) .. string.sub(tickets, drop + TICKET + 1)
end

return holdings
