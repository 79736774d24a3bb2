-- Settle a group of decisions, each at most once. The result has a byte for each: the outcome with
-- which the decision was found. Only those found OPEN were changed.

local cohorts = require('cohorts')
local commands = require('commands')
local counts = require('counts')
local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')
local view = require('view')
local now = require('clock').now

local reports, -- 31 bytes each: a ticket, then FAILURE, SUCCESS or CANCELLED
  claims = unpack(ARGV, view.OWN) -- one for each unit whose ticket is among them

local state, decode, tally = experiment.state, numbers.decode, numbers.tally
local REPORT, ARMS, OPEN = ticket.SIZE + 1, ticket.ARMS, ticket.OPEN

local refusal = require('presence').open()
if refusal then return refusal end
if not view.has_settings() then return view.stale() end
if claims ~= '' and not require('units').claims_hold(claims) then return view.stale() end

-- Sort the reports by lane, so that each bit field is read once and written once.
local found, lanes, late = {}, {}, 0
for i = 1, #reports / REPORT do
  local at = (i - 1) * REPORT
  local cohort = cohorts.at(decode(reports, at + 1, at + 6))
  if cohorts.closing_time(cohort) <= now then
    found[i], late = ticket.CLOSED, late + 1
  else
    local id = cohort .. string.sub(reports, at + 11, at + 14)
    local lane = lanes[id]
    if not lane then
      local key = cohorts.lane_key(cohort, decode(reports, at + 11, at + 14))
      lane = { key = key, cohort = cohort, reports = {}, reads = {} }
      lanes[id] = lane
    end
    local n = #lane.reports
    lane.reports[n + 1] = i
    lane.reads[3 * n + 1], lane.reads[3 * n + 2] = 'GET', 'u4'
    lane.reads[3 * n + 3] = '#' .. decode(reports, at + 15, at + 16)
  end
end

local added, settled = {}, {}
for _, lane in pairs(lanes) do
  local stored = redis.call('BITFIELD', lane.key, unpack(lane.reads))
  local writes, outcomes, closed = {}, {}, {}
  for n, i in ipairs(lane.reports) do
    local at, offset = (i - 1) * REPORT, lane.reads[3 * n]
    found[i] = outcomes[offset] or stored[n]
    if found[i] == OPEN then
      local kind, outcome = decode(reports, at + 17, at + 18), string.byte(reports, at + REPORT)
      local arm = kind % ARMS
      local w = #writes
      writes[w + 1], writes[w + 2], writes[w + 3], writes[w + 4] = 'SET', 'u4', offset, outcome
      outcomes[offset] = outcome
      tally(closed, arm, -1)
      tally(added, arm * counts.WIDTH + counts.COLUMN_OF[outcome], 1)
      settled[#settled + 1] = {
        report = string.sub(reports, at + 1, at + REPORT), time = decode(reports, at + 1, at + 6),
        arm = arm, flags = (kind - arm) / ARMS, outcome = outcome,
      }
    end
  end
  commands.in_parts('BITFIELD', lane.key, writes)
  for arm, n in pairs(closed) do redis.call('HINCRBY', cohorts.key(lane.cohort), arm, n) end
end

if #settled > 0 then
  require('history').mark_if_due()
  commands.add(experiment.base .. 'counts', added)
  require('rewards').settled(settled)
  if state.lift_holdout then require('lift').settled(settled) end
  if state.log_size then require('log').settled(settled) end
  state.evidence, state.evidence_at = numbers.digits(state.evidence + #settled), numbers.digits(now)
  redis.call('HSET', experiment.state_key, 'evidence', state.evidence, 'evidence_at', state.evidence_at)
  if state.idle then require('lifetime').keep_alive() end
end
if late > 0 then redis.call('HINCRBY', experiment.state_key, 'late', late) end
return view.done(string.char(unpack(found)))
