-- The shard's lists of experiments that the watcher has yet to look at, each scored by when it may:
-- `urgent` for those on which it acts, and `due` for the rest. A name that is followed by a space
-- is a reminder to look again later.
-- Shared by the experiments of one call.

local experiment = require('experiment')
local digits = require('numbers').digits
local now = require('clock').now

local state = experiment.state
local LIFE_MS, CALM_MS = 2592000000, 1000
local agenda = {}

-- The start of the shard's keys, and the experiment's name.
function agenda.place()
  local ends = string.find(experiment.base, '}', 1, true) + 1
  return string.sub(experiment.base, 1, ends), string.sub(experiment.base, ends + 1, -2)
end

function agenda.queue() return state.acts and 'urgent' or 'due' end

-- A list lasts no longer than its experiments do.
function agenda.prolong(key)
  local life = math.min(LIFE_MS, tonumber(state.idle or LIFE_MS))
  if redis.call('PTTL', key) < life then redis.call('PEXPIRE', key, digits(life)) end
end

-- Something has happened. A name that is listed keeps its time, which may be a watcher's lease.
function agenda.mark()
  local shard, name = agenda.place()
  local key = shard .. agenda.queue()
  if redis.call('ZADD', key, 'NX', digits(state.acts and now or now + CALM_MS), name) == 1 then agenda.prolong(key) end
end

-- It changes whenever there is something new to look at.
function agenda.progress()
  return table.concat({ state.revision or '', state.issued or 0, state.evidence or 0, state.late or 0, state.harmed or 0 }, ' ')
end

function agenda.remove()
  local shard, name = agenda.place()
  for _, queue in ipairs({ 'urgent', 'due' }) do redis.call('ZREM', shard .. queue, name, name .. ' ') end
end

return agenda
