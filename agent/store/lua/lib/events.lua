-- Event ids, by which a resend is told from a new reward. An event is kept under its unit's hash or
-- its decision's stamp, followed by the hash of its id.

local cohorts = require('cohorts')
local experiment = require('experiment')
local numbers = require('numbers')
local owners = require('owners')
local ticket = require('ticket')
local units = require('units')

local state, TICKET, NOBODY = experiment.state, ticket.SIZE, string.rep('\0', units.DIGEST)
local SEEN = 16 -- added to the outcome that a binary event had the first time

-- Where a resend could count again, an event must be known until its decision has closed.
local function length() return state.window + (require('rewards').TAKES_MANY_EVENTS and state.span or 0) end
local kept = require('stretches').under('events', length)
local events = { NOBODY = NOBODY, list_keys = kept.list_keys, find = kept.find, keep = kept.keep }

-- Every field under which an event may have been kept, if its decision's id does not name its unit.
function events.fields(report, event, unit)
  unit = unit ~= NOBODY and unit or owners.unit(report)
  local all = { string.sub(report, 1, ticket.STAMP) .. event }
  if unit then
    all[2] = unit .. event
    local tickets = units.tickets(unit, units.DIGEST)[1]
    for at = 0, #tickets - TICKET, TICKET do
      all[#all + 1] = string.sub(tickets, at + 1, at + ticket.STAMP) .. event
    end
  end
  return all
end

-- A binary event is kept as its outcome, its seat and, once seats can change hands, its decision's stamp.
local function arm_of(event)
  if not state.roster then return string.sub(event, 2) end
  local roster, stamp = require('roster'), string.sub(event .. NOBODY, 4)
  return numbers.encode(roster.arm(numbers.u16(event, 2), stamp) or roster.REMOVED, 2)
end

-- Keep the new binary events, and answer the reports that must settle nothing: `found` gets a byte for
-- each of those, and the result is the arms of the events that were seen before. A report with
-- no outcome only asks. `detail(i)` gives the ith report, its event and its unit.
function events.screen(count, detail, found)
  local arms, first, new = {}, {}, {}
  for i = 1, count do
    local report, event, unit = detail(i)
    local stamp, outcome = string.sub(report, 1, ticket.STAMP), string.byte(report, TICKET + 1)
    if event ~= NOBODY and not found[i] then
      local wanted = events.fields(report, event, unit)
      local seen = events.find(wanted)
      for _, field in ipairs(wanted) do seen = seen or new[field] end
      if seen then
        found[i], arms[#arms + 1] = SEEN + string.byte(seen), arm_of(seen)
      elseif outcome == ticket.NEVER_ISSUED then
        found[i] = ticket.NEVER_ISSUED
      else
        -- A refused event is not kept, but a second one that agrees with the first is.
        local stored = cohorts.outcome(report)
        if stored == ticket.OPEN then stored = first[stamp] or outcome end
        if stored == outcome then
          local value = string.char(outcome) .. numbers.encode(ticket.settled(report).seat, 2)
          if state.roster then value = value .. stamp end
          new[wanted[1]], new[wanted[2] or wanted[1]] = value, value
        end
      end
    end
    if not found[i] then first[stamp] = first[stamp] or outcome end
  end
  events.keep(new)
  return table.concat(arms)
end

return events
