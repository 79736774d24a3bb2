-- The verdict's weights: each arm's successes, weighted as docs/verdict.md says.

local experiment = require('experiment')
local numbers = require('numbers')
local restarts = require('restarts')
local ticket = require('ticket')

local verdict = {}

function verdict.add(successes)
  local weights = {}
  for _, each in ipairs(successes) do
    if restarts.counts('verdict', each) then numbers.tally(weights, each.arm, ticket.weight(each.report)) end
  end
  for arm, weight in pairs(weights) do
    redis.call('HINCRBYFLOAT', experiment.base .. 'weights', arm, numbers.exact(weight))
  end
end

-- Call before the state takes the new settings.
function verdict.change(active_arms)
  if active_arms ~= experiment.state.active_arms then restarts.begin('verdict', 'weights') end
end

return verdict
