-- Whether an experiment's keys agree with each other. A backup and a restore both ask.

local counts = require('counts')
local tally = require('numbers').tally
local windows = require('windows')

local audit = {}

local function counts_add_up(under, issued)
  local open, total = {}, 0
  for _, cohort in ipairs(redis.call('ZRANGE', under .. 'cohorts', 0, -1)) do
    for arm, count in pairs(select(2, windows.contents(under, cohort))) do tally(open, arm, count) end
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

-- What the reward model needs and has lost, or nil. A staged restore has a state of its own, so this
-- cannot ask `rewards`.
function audit.loss(under, state)
  if state.reward_type == 'amount' then return require('rewards/amount/losses').any(under, state) end
end

-- What is wrong with the keys `under` a base, which have this state, or nil.
function audit.flaw(under, state)
  local issued = tonumber(state.issued)
  if not counts_add_up(under, issued) then return 'the counts and the decisions do not add up' end
  if not log_has_no_gap(under, issued, state.sealed) then return 'the log has a gap, or too many rows' end
  if require('keys').format_needed(under) > tonumber(state.format) then
    return 'it has a key that its format does not'
  end
  return state.context and require('context/lessons').loss(under, state) or audit.loss(under, state)
end

return audit
