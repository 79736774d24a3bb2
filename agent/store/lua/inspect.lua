-- The experiment as it stands, with the statistics that only people read.

local experiment = require('experiment')

local base = experiment.base

local refusal = require('presence').open()
if refusal then return refusal end
local loss = experiment.state.reward_type and require('audit').loss(base, experiment.state)
if loss then return { 'damaged', loss } end

return require('view').with_snapshot('ok', {
  experiment.state.active_arms or '',
  require('rewards').kept(),
  redis.call('GET', base .. 'lift') or '',
  require('recent').read(),
  redis.call('HGETALL', base .. 'history'),
  experiment.state.crowded or '',
  experiment.state.guardrails and require('harms/upkeep').sums() or {},
  require('journal').memory(),
  require('agenda').progress(),
})
