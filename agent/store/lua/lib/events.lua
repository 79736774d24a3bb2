-- Event ids, by which a resend is told from a new reward. An event is kept under its unit's hash or
-- its decision's stamp, followed by the hash of its id. Events are gathered in a hash for each stretch
-- of time, and a lookup reads the last two.

local cohorts = require('cohorts')
local experiment = require('experiment')
local numbers = require('numbers')
local owners = require('owners')
local ticket = require('ticket')
local units = require('units')
local now = require('clock').now

local base, state = experiment.base, experiment.state
local index, TICKET, NOBODY = base .. 'events', ticket.SIZE, string.rep('\0', units.DIGEST)
local SEEN = 16 -- added to the outcome that a binary event had the first time
local events = { NOBODY = NOBODY }

-- Where a resend could count again, an event must be known until its decision has closed.
local function length() return state.window + (require('rewards').TAKES_MANY_EVENTS and state.span or 0) end
local function ends(stretch) return (stretch + 2) * length() end

-- For `lifetime.keys`.
function events.list_keys(under, found)
  for _, stretch in ipairs(require('commands').lenient('ZRANGE', under .. 'events', 0, -1)) do
    found['events:' .. stretch] = function() return ends(stretch) end
  end
end

function events.find(fields)
  local stretch = math.floor(now / length())
  for each = stretch - 1, stretch do
    for _, value in ipairs(redis.call('HMGET', base .. 'events:' .. each, unpack(fields))) do
      if value then return value end
    end
  end
end

function events.keep(values)
  if not next(values) then return end
  local stretch = math.floor(now / length())
  for field, value in pairs(values) do redis.call('HSET', base .. 'events:' .. stretch, field, value) end
  for _, old in ipairs(redis.call('ZRANGEBYSCORE', index, '-inf', stretch - 2)) do
    redis.call('UNLINK', base .. 'events:' .. old)
    redis.call('ZREM', index, old)
  end
  redis.call('ZADD', index, stretch, stretch)
  experiment.expire(base .. 'events:' .. stretch, ends(stretch))
  experiment.renew('events')
end

-- Every field under which a binary event may have been kept: its decision's id does not name its unit.
local function fields(report, event, unit)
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

-- Keep the new binary events, and answer the reports that must settle nothing: `found` gets a byte for
-- each of those, and the result is the arms of the events that were seen before. A report with
-- no outcome only asks. `detail(i)` gives the ith report, its event and its unit.
function events.screen(count, detail, found)
  local arms, first, new = {}, {}, {}
  for i = 1, count do
    local report, event, unit = detail(i)
    local stamp, outcome = string.sub(report, 1, ticket.STAMP), string.byte(report, TICKET + 1)
    if event ~= NOBODY then
      local wanted = fields(report, event, unit ~= NOBODY and unit or owners.unit(report))
      local seen = events.find(wanted)
      for _, field in ipairs(wanted) do seen = seen or new[field] end
      if seen then
        found[i], arms[#arms + 1] = SEEN + string.byte(seen), string.sub(seen, 2)
      elseif outcome == ticket.NEVER_ISSUED then
        found[i] = ticket.NEVER_ISSUED
      else
        -- A refused event is not kept, but a second one that agrees with the first is.
        local stored = cohorts.outcome(report)
        if stored == ticket.OPEN then stored = first[stamp] or outcome end
        if stored == outcome then
          local value = string.char(outcome) .. numbers.encode(ticket.settled(report).arm, 2)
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
