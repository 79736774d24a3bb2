-- The verdict's sums for its present stage, weighted as docs/verdict.md says. `weights` has each
-- arm's successes. While failures are the rarer outcome they tell more, and `failures` then has, at
-- twice an arm's index, the successes of that time, and in the next field its other outcomes.
-- Shared by the experiments of one call.

local experiment = require('experiment')
local numbers = require('numbers')
local restarts = require('restarts')
local ticket = require('ticket')

local state = experiment.state
local verdict = {}

local function add(suffix, amounts)
  for field, weight in pairs(amounts) do
    redis.call('HINCRBYFLOAT', experiment.base .. suffix, numbers.digits(field), numbers.exact(weight))
  end
end

-- An older agent starts a new stage without clearing `failures`, so that key names its own.
local function stage() return state.incarnation .. state.verdict_since .. ' ' .. (state.verdict_position or 0) end
local function has_failures() return redis.call('HGET', experiment.base .. 'failures', 'stage') == stage() end

function verdict.add(drawn, by_failures)
  local weights, failures, counted = {}, {}, restarts.counts('verdict')
  for _, each in ipairs(drawn) do
    local won = each.outcome == ticket.SUCCESS
    if (won or by_failures) and each.arm and counted(each) then
      local weight = ticket.weight(each.report)
      if won then numbers.tally(weights, each.arm, weight) end
      if by_failures then numbers.tally(failures, 2 * each.arm + (won and 0 or 1), weight) end
    end
  end
  add('weights', weights)
  if not next(failures) then return end
  if not has_failures() then
    redis.call('UNLINK', experiment.base .. 'failures')
    redis.call('HSET', experiment.base .. 'failures', 'stage', stage())
    experiment.renew('failures')
  end
  add('failures', failures)
end

-- Call before the state takes the new settings.
function verdict.change(active_arms)
  if active_arms == state.active_arms then return end
  restarts.begin('verdict', 'weights')
  redis.call('UNLINK', experiment.base .. 'failures')
end

function verdict.sums()
  local failures = has_failures() and redis.call('HGETALL', experiment.base .. 'failures') or {}
  return { redis.call('HGETALL', experiment.base .. 'weights'), failures }
end

return verdict
