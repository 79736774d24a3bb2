-- The experiment as it stands, with the statistics that only people read.

local base = require('experiment').base

return require('presence').open() or require('view').with_snapshot('ok', {
  require('verdict').sums(),
  redis.call('GET', base .. 'lift') or '',
  require('recent').read(),
  redis.call('HGETALL', base .. 'history'),
})
