-- Settle a group of decisions, each at most once. The result has a byte for each: the state in
-- which the decision was found. Only those found OPEN were changed.

local reports = ARGV[OWN + 1] -- 31 bytes each: a ticket, then FAILURE, SUCCESS or WITHDRAWN
local claims = ARGV[OWN + 2] -- one for each unit whose ticket is among them

local REPORT = TICKET + 1

if state.revision ~= known_revision or not claims_hold(claims) then return stale() end

-- Sort the reports by lane, so that each bit field is read once and written once.
local found, lanes, late = {}, {}, 0
for i = 1, #reports / REPORT do
  local at = (i - 1) * REPORT
  local cohort = cohort_at(decode(reports, at + 1, at + 6))
  if closing_time(cohort) <= now then
    found[i], late = CLOSED, late + 1
  else
    local id = cohort .. string.sub(reports, at + 11, at + 14)
    local lane = lanes[id]
    if not lane then
      local key = lane_key(cohort, decode(reports, at + 11, at + 14))
      lane = { key = key, cohort = cohort, reports = {}, reads = {} }
      lanes[id] = lane
    end
    local n = #lane.reports
    lane.reports[n + 1] = i
    lane.reads[3 * n + 1], lane.reads[3 * n + 2] = 'GET', 'u4'
    lane.reads[3 * n + 3] = '#' .. decode(reports, at + 15, at + 16)
  end
end

local counts, settled = {}, {}
for _, lane in pairs(lanes) do
  local states = redis.call('BITFIELD', lane.key, unpack(lane.reads))
  local writes, outcomes, closed = {}, {}, {}
  for n, i in ipairs(lane.reports) do
    local at, offset = (i - 1) * REPORT, lane.reads[3 * n]
    found[i] = outcomes[offset] or states[n]
    if found[i] == OPEN then
      local kind, outcome = decode(reports, at + 17, at + 18), string.byte(reports, at + REPORT)
      local arm = kind % ARMS
      local w = #writes
      writes[w + 1], writes[w + 2], writes[w + 3], writes[w + 4] = 'SET', 'u4', offset, outcome
      outcomes[offset] = outcome
      tally(closed, arm, -1)
      tally(counts, arm * COUNTS + COLUMN_OF[outcome], 1)
      settled[#settled + 1] = {
        report = string.sub(reports, at + 1, at + REPORT), time = decode(reports, at + 1, at + 6),
        arm = arm, flags = (kind - arm) / ARMS, outcome = outcome,
      }
    end
  end
  call_in_parts('BITFIELD', lane.key, writes)
  for arm, n in pairs(closed) do redis.call('HINCRBY', cohort_key(lane.cohort), arm, n) end
end

if #settled > 0 then
  mark_history()
  add(base .. 'counts', counts)
  learn_settled(settled)
  record_settled(settled)
  log_settled(settled)
  state.evidence, state.evidence_at = digits(state.evidence + #settled), digits(now)
  redis.call('HSET', state_key, 'evidence', state.evidence, 'evidence_at', state.evidence_at)
  keep_alive()
end
if late > 0 then redis.call('HINCRBY', state_key, 'late', late) end
return done(string.char(unpack(found)))
