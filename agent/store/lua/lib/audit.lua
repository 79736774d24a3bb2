-- Whether an experiment's keys agree with each other. A backup and a restore both ask.

local counts = require('counts')
local tally = require('numbers').tally
local windows = require('windows')

local audit = {}

local function counts_add_up(under, issued, roster)
  local open, total = {}, counts.at(require('departed').counts(under), 0, counts.DECISIONS)
  for _, cohort in ipairs(redis.call('ZRANGE', under .. 'cohorts', 0, -1)) do
    for seat, count in pairs(select(2, windows.contents(under, cohort))) do
      local arm = seat
      if roster then arm = require('roster').row(seat, roster) end
      if not arm then return false end
      tally(open, arm, count)
    end
  end
  local packed = redis.call('GET', under .. 'counts') or ''
  for arm = 0, counts.rows(packed) - 1 do
    local decisions, accounted = counts.at(packed, arm, counts.DECISIONS), open[arm] or 0
    for column = counts.SUCCESSES, counts.CANCELLED do
      accounted = accounted + counts.at(packed, arm, column)
    end
    if accounted ~= decisions then return false end
    open[arm], total = nil, total + decisions
  end
  for _, count in pairs(open) do
    if count ~= 0 then return false end
  end
  return total == issued
end

-- From the newest row back, each segment must end where the rows after it start.
local function log_has_no_gap(under, issued, sealed)
  local start = issued - redis.call('LLEN', under .. 'log')
  local ends = redis.call('ZRANGE', under .. 'segments', 0, -1)
  for i = #ends, 1, -1 do
    if tonumber(ends[i]) ~= start then return false end
    start = start - redis.call('LLEN', under .. 'log:' .. ends[i])
  end
  return start >= 0 and ends[#ends] == sealed
end

local function cells_add_up(under, positions)
  local packed, cells = redis.call('GET', under .. 'counts') or '', redis.call('GET', under .. 'cells') or ''
  for arm = 0, math.max(counts.rows(packed), counts.rows(cells) / positions) do
    for _, column in ipairs({ counts.DECISIONS, counts.SUCCESSES, counts.CANCELLED }) do
      local left = counts.at(packed, arm, column)
      for cell = arm * positions, (arm + 1) * positions - 1 do left = left - counts.at(cells, cell, column) end
      if left ~= 0 then return false end
    end
  end
  return true
end

-- What the reward model needs and has lost, or nil. A staged restore has a state of its own, so this
-- cannot ask `rewards`.
function audit.loss(under, state)
  if state.reward_type == 'amount' then return require('rewards/amount/losses').any(under, state) end
end

-- What is wrong with the keys `under` a base, which have this state, or nil.
function audit.flaw(under, state)
  local issued = tonumber(state.issued)
  if not counts_add_up(under, issued, state.roster) then return 'the counts and the decisions do not add up' end
  if state.positions and not cells_add_up(under, tonumber(state.positions)) then return 'the cells do not add up' end
  if not log_has_no_gap(under, issued, state.sealed) then return 'the log has a gap, or too many rows' end
  if require('keys').format_needed(under) > tonumber(state.format) then
    return 'it has a key that its format does not'
  end
  return state.context and require('context/lessons').loss(under, state) or audit.loss(under, state)
end

return audit
