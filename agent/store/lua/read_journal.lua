-- The experiment's incarnation, and its events.

local experiment = require('experiment')

return require('presence').refusal()
  or { 'ok', experiment.state.incarnation, redis.call('LRANGE', experiment.base .. 'journal', 0, -1) }
