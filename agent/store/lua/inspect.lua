-- The experiment as it stands, with its records.

return done({
  redis.call('HGETALL', base .. 'weights'),
  redis.call('GET', base .. 'lift') or '',
  tonumber(state.late or 0),
  redis.call('HGETALL', base .. 'history'),
}, true)
