-- The verdict and the lift start again when a setting that they rest on changes.
-- Shared by the experiments of one call.

local experiment = require('experiment')

local state = experiment.state
local restarts = {}

function restarts.begin(name, suffix)
  local totals = require('rewards').TOTALS
  redis.call('UNLINK', experiment.base .. suffix)
  if totals then redis.call('UNLINK', experiment.base .. totals[name]) end
  experiment.set(name .. '_since', require('numbers').digits(require('clock').now))
  experiment.set(name .. '_position', state.issued or '0')
end

-- A test of whether a decision was issued after the restart. Within one millisecond, the positions tell.
function restarts.counts(name)
  local time, position = tonumber(state[name .. '_since'] or 0), state[name .. '_position'] or 0
  return function(decision)
    if decision.time ~= time then return decision.time > time end
    return (decision.position - position) % 2 ^ 32 < 2 ^ 31
  end
end

return restarts
