-- Where decisions' harms are kept. `harms:C` has an entry for each decision of cohort C and guardrail,
-- and an empty one under the stamp alone of each decision that has any.

local cohorts = require('cohorts')
local commands = require('commands')
local experiment = require('experiment')
local ticket = require('ticket')

local state = experiment.state
local HARMED = 6 -- in the place of an outcome
local keys = { events = require('stretches').under('harm_events', function() return state.window + state.span end) }

function keys.ledger(held)
  local cohort = cohorts.at(ticket.time(held))
  return experiment.base .. 'harms:' .. require('numbers').digits(cohort), cohorts.closing_time(cohort) + 1000
end

-- For `lifetime.keys`.
function keys.list_keys(under, found)
  if redis.call('TYPE', under .. 'harms').ok == 'none' then return end
  keys.events.list_keys(under, found)
  for _, cohort in ipairs(commands.lenient('ZRANGE', under .. 'cohorts', 0, -1)) do
    found['harms:' .. cohort] = function() return cohorts.closing_time(cohort) + 1000 end
  end
end

function keys.has_any(held) return redis.call('HGET', (keys.ledger(held)), string.sub(held, 1, ticket.STAMP)) end

-- A decision that has done harm was shown. For observe.lua, whose `report(i)` ends in an outcome.
function keys.refuse_cancels(count, report, found)
  for i = 1, count do
    local each = report(i)
    if string.byte(each, -1) == ticket.CANCELLED and cohorts.outcome(each) == ticket.OPEN and keys.has_any(each) then
      found[i] = HARMED
    end
  end
end

return keys
