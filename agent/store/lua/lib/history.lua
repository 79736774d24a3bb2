-- The history: copies of the counts, ever further apart so that they reach back to the start.
-- Shared by the experiments of one call.

local experiment = require('experiment')
local digits = require('numbers').digits
local now = require('clock').now

local state, set = experiment.state, experiment.set
local history = {}

-- Keep the first point of each stretch, in stretches twice as long, until the points fit.
local function thin(key, totals)
  while redis.call('HLEN', key) > tonumber(state.history_size) do
    set('history_spacing', digits(2 * (state.history_spacing or 1000)))
    local times, last = redis.call('HKEYS', key), nil
    table.sort(times, function(a, b) return tonumber(a) < tonumber(b) end)
    for _, time in ipairs(times) do
      local stretch = math.floor(time / state.history_spacing)
      if stretch == last then redis.call('HDEL', key, time) end
      if stretch == last and totals then redis.call('HDEL', experiment.base .. totals.history, time) end
      last = stretch
    end
  end
end

-- From `next_point` on, call before the counts change: after a quiet spell, the point then marks the
-- end of a period.
function history.mark()
  local key, totals = experiment.base .. 'history', require('rewards').TOTALS
  redis.call('HSETNX', key, digits(now), redis.call('GET', experiment.base .. 'counts') or '')
  if totals then
    redis.call('HSETNX', experiment.base .. totals.history, digits(now), redis.call('GET', experiment.base .. totals.arms) or '')
  end
  thin(key, totals)
  local spacing = state.history_spacing or 1000
  set('next_point', digits((math.floor(now / spacing) + 1) * spacing))
end

return history
