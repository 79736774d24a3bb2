-- What every group of observes leaves behind, whatever a reward is.

local experiment = require('experiment')
local digits = require('numbers').digits
local now = require('clock').now

local state = experiment.state
local POINT_STEP, SILENCE_MS, LEAST_UPLOAD = 32, 60000, 10
local arrivals = {}

-- Call before any count changes.
function arrivals.begin()
  if now >= tonumber(state.next_point or 0) then require('history').mark() end
end

-- `settled` are those that changed something. The rest are counts of signs, as in lib/recent.lua.
function arrivals.finish(settled, late, unmatched, ambiguous, doubtful)
  local outdated, stage_began = 0, tonumber(state.verdict_since)
  for i = 1, #settled do
    if settled[i].time < stage_began then outdated = outdated + 1 end
  end
  if #settled > 0 then
    if state.roster then require('departed').settled(settled) end
    if state.context then require('context/contexts').settled(settled) end
    if state.log_size then require('log').settled(settled) end
    local silence = now - (state.evidence_at or state.verdict_since)
    -- With few decisions unanswered, no upload can follow. That spares quiet experiments a point each.
    if silence < SILENCE_MS or state.issued - state.evidence < LEAST_UPLOAD then silence = nil end
    local before = math.floor(state.evidence / POINT_STEP)
    state.evidence, state.evidence_at = digits(state.evidence + #settled), digits(now)
    redis.call('HSET', experiment.state_key, 'evidence', state.evidence, 'evidence_at', state.evidence_at)
    local after = math.floor(state.evidence / POINT_STEP)
    if after > before or silence then require('recent').settled(before, after, settled, silence) end
    if state.idle then require('lifetime').keep_alive() end
  end
  if late > 0 then
    redis.call('HINCRBY', experiment.state_key, 'late', late) -- which older agents go by
    require('recent').sign('late', late, #settled)
  end
  if outdated > 0 then require('recent').sign('outdated', outdated, #settled) end
  if unmatched > 0 then require('recent').sign('unmatched', unmatched, #settled) end
  if ambiguous > 0 then require('recent').sign('ambiguous', ambiguous, #settled) end
  if doubtful ~= '0' and #settled > 0 then require('recent').sign('doubtful', tonumber(doubtful), #settled) end
  if #settled + late + unmatched + ambiguous > 0 then require('agenda').mark() end
end

return arrivals
