-- The experiment as it stands, with the statistics that only people read.

local experiment = require('experiment')

local base = experiment.base

return require('presence').open() or require('view').with_snapshot('ok', {
  redis.call('HGETALL', base .. 'weights'),
  redis.call('GET', base .. 'lift') or '',
  tonumber(experiment.state.late or 0),
  redis.call('HGETALL', base .. 'history'),
})
