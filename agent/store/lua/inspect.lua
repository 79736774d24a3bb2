-- The experiment as it stands, with the statistics that only people read.

local experiment = require('experiment')

local base = experiment.base

return require('presence').open() or require('view').with_snapshot('ok', {
  experiment.state.active_arms or '',
  require('rewards').kept(),
  redis.call('GET', base .. 'lift') or '',
  require('recent').read(),
  redis.call('HGETALL', base .. 'history'),
})
