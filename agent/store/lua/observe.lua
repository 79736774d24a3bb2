-- Settle a group of binary decisions, each at most once. The result has a byte for each: the outcome with
-- which the decision was found. Only those found OPEN were changed. For a resent event the byte is
-- that of `events.screen`, and the arms of all such events follow.
-- lib/lone/ repeats the usual case of this script and of its modules, and a test holds the two together.

local arrivals = require('arrivals')
local commands = require('commands')
local counts = require('counts')
local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')
local view = require('view')
local now = require('clock').now

local reports, -- 31 bytes each: a ticket, then FAILURE, SUCCESS or CANCELLED
  claims, -- one for each unit whose ticket is among them
  details, -- nothing, or for each the hashes of its event and its unit, and when it occurred
  by_failures, -- 1 while the verdict is to count failures
  unmatched, -- observes by unit that found no decision
  ambiguous, -- those that were taken for resends
  doubtful = unpack(ARGV, view.OWN) -- and those whose unit the finish may have moved

local state, tally, sub = experiment.state, numbers.tally, string.sub
local REPORT, DETAIL, OPEN = ticket.SIZE + 1, 30, ticket.OPEN

local refusal = require('presence').open()
if refusal then return refusal end
if not view.may_serve() then return view.stale() end
if claims ~= '' and not require('units').claims_hold(claims) then return view.stale() end

local function report(i) return sub(reports, (i - 1) * REPORT + 1, i * REPORT) end

local found, event_arms = {}, ''
if state.guardrails then require('harms/keys').refuse_cancels(#reports / REPORT, report, found) end
if details ~= '' then
  event_arms = require('events').screen(#reports / REPORT, function(i)
    local at = (i - 1) * DETAIL
    return report(i), sub(details, at + 1, at + 12), sub(details, at + 13, at + 24)
  end, found)
end

local outcomes, added, settled, late = require('outcomes'), {}, {}, 0
local WIDTH, COLUMN_OF = counts.WIDTH, counts.COLUMN_OF
for i = 1, #reports / REPORT do
  if not found[i] then
    local each, lane, number = ticket.settled(report(i))
    local was, block = outcomes.find(each.time, lane, number)
    found[i] = was
    if was == OPEN then
      if details ~= '' then each.occurred = numbers.u48(details, i * DETAIL - 5) end
      outcomes.change(block, number, each, was)
      if each.arm then tally(added, each.arm * WIDTH + COLUMN_OF[each.outcome], 1) end
      settled[#settled + 1] = each
    elseif was == ticket.CLOSED then
      late = late + 1
    end
  end
end

if #settled > 0 then
  outcomes.write()
  arrivals.begin()
  commands.add(experiment.base .. 'counts', added)
  -- A unit with a list is never moved.
  local drawn = state.next_free and not state.positions and require('owners').as_drawn(settled) or settled
  require('rewards').settled(state.roster and require('roster').present(settled) or settled, drawn, by_failures == '1')
  if state.lift_holdout then require('lift').settled(drawn) end
end
arrivals.finish(settled, late, tonumber(unmatched), tonumber(ambiguous), doubtful)
return view.done(string.char(unpack(found)) .. event_arms)
