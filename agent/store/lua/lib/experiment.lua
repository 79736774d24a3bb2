-- The experiment that a script is run on: where its keys are, and its state.
-- docs/storage.md describes each key. Lua cannot roll back, so scripts check first and write last.
-- Shared by the experiments of one call.

local clock = require('clock')
local commands = require('commands')
local digits = require('numbers').digits

-- Naming the fields that are usually there makes the table its full size at once.
local state = {
  format = nil, incarnation = nil, revision = nil, window = nil, span = nil, sticky = nil, issued = nil,
  evidence = nil, evidence_at = nil, turn = nil, next_close = nil, active_arms = nil, log_size = nil,
  verdict_since = nil, verdict_position = nil, history_size = nil, next_point = nil,
}
local experiment = { state_key = nil, base = nil, state = state }

-- Turn to the experiment of KEYS[1]. `state` stays the same table, so shared modules may hold it.
function experiment.open()
  experiment.state_key, experiment.base = KEYS[1], string.sub(KEYS[1], 1, -#'state' - 1)
  for field in pairs(state) do state[field] = nil end
  commands.as_map(commands.lenient('HGETALL', KEYS[1]), state)
end

-- Write a field of the state, or with nil remove it, in Redis and in our copy.
function experiment.set(field, value)
  if value == state[field] then return end
  state[field] = value
  if value then redis.call('HSET', KEYS[1], field, value) else redis.call('HDEL', KEYS[1], field) end
end

-- Let a key go at `time`, if any, or sooner with an experiment that is deleted when idle.
function experiment.expire(key, time)
  -- An end that is about to be pushed back could pass while this script runs.
  local idle_end = state.idle and state.expires and math.max(tonumber(state.expires), clock.now + state.idle)
  time = math.min(time or math.huge, idle_end or math.huge)
  if time == math.huge then return redis.call('PERSIST', key) end
  redis.call('PEXPIREAT', key, digits(clock.for_expiry(time)))
end

-- After a write to a key that older agents do not know, and so would never delete.
function experiment.renew(suffix)
  experiment.expire(experiment.base .. suffix, clock.now + require('declared_keys').LIFE[suffix])
end

experiment.open()
return experiment
