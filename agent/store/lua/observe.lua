-- Settle a group of binary decisions, each at most once. The result has a byte for each: the outcome with
-- which the decision was found. Only those found OPEN were changed. For a resent event the byte is
-- that of `events.screen`, and the arms of all such events follow.
-- lib/lone/ repeats the usual case of this script and of its modules, and a test holds the two together.

local arrivals = require('arrivals')
local cohorts = require('cohorts')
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

local state, digits, tally = experiment.state, numbers.digits, numbers.tally
local REPORT, DETAIL, OPEN = ticket.SIZE + 1, 30, ticket.OPEN
local OUTCOME_DIGITS = { '1', '2', '3', '4' }

local refusal = require('presence').open()
if refusal then return refusal end
if not view.may_serve() then return view.stale() end
if claims ~= '' and not require('units').claims_hold(claims) then return view.stale() end

local function report(i) return string.sub(reports, (i - 1) * REPORT + 1, i * REPORT) end

local found, event_arms = {}, ''
if state.guardrails then require('harms/keys').refuse_cancels(#reports / REPORT, report, found) end
if details ~= '' then
  event_arms = require('events').screen(#reports / REPORT, function(i)
    local at = (i - 1) * DETAIL
    return report(i), string.sub(details, at + 1, at + 12), string.sub(details, at + 13, at + 24)
  end, found)
end

-- Sort the reports by lane, so that each bit field is read once and written once.
local lanes, late, span, window = {}, 0, tonumber(state.span), tonumber(state.window)
for i = 1, #reports / REPORT do
  local time, id, number = ticket.place(reports, (i - 1) * REPORT)
  local cohort = math.floor(time / span)
  if not found[i] and (cohort + 1) * span + window <= now then -- `cohorts.closing_time`, which is slow here
    found[i], late = ticket.CLOSED, late + 1
  elseif not found[i] then
    local place = cohort % 1024 * 2 ^ 32 + id -- at most 100 cohorts are open at a time
    local lane = lanes[place]
    if not lane then
      lane = { key = cohorts.lane_key(cohort, id), cohort = cohort, reports = {}, reads = { nil, nil, nil } }
      lanes[place] = lane
    end
    local n, reads = #lane.reports, lane.reads
    lane.reports[n + 1] = i
    reads[3 * n + 1], reads[3 * n + 2], reads[3 * n + 3] = 'GET', 'u4', digits(4 * number)
  end
end

local added, settled = {}, {}
for _, lane in pairs(lanes) do
  local stored = redis.call('BITFIELD', lane.key, unpack(lane.reads))
  local writes, outcomes, closed = { nil, nil, nil, nil }, {}, {}
  for n, i in ipairs(lane.reports) do
    local offset = lane.reads[3 * n]
    found[i] = outcomes[offset] or stored[n]
    if found[i] == OPEN then
      local each, w = ticket.settled(report(i)), #writes
      if details ~= '' then each.occurred = numbers.u48(details, i * DETAIL - 5) end
      writes[w + 1], writes[w + 2], writes[w + 3], writes[w + 4] = 'SET', 'u4', offset, OUTCOME_DIGITS[each.outcome]
      outcomes[offset] = each.outcome
      if each.arm then
        tally(closed, each.seat, -1)
        tally(added, each.arm * counts.WIDTH + counts.COLUMN_OF[each.outcome], 1)
      end
      settled[#settled + 1] = each
    end
  end
  commands.in_parts('BITFIELD', lane.key, writes)
  for seat, n in pairs(closed) do redis.call('HINCRBY', cohorts.key(lane.cohort), digits(seat), digits(n)) end
end

if #settled > 0 then
  arrivals.begin()
  commands.add(experiment.base .. 'counts', added)
  local drawn = state.next_free and require('owners').as_drawn(settled) or settled
  require('rewards').settled(state.roster and require('roster').present(settled) or settled, drawn, by_failures == '1')
  if state.lift_holdout then require('lift').settled(drawn) end
end
arrivals.finish(settled, late, tonumber(unmatched), tonumber(ambiguous), doubtful)
return view.done(string.char(unpack(found)) .. event_arms)
