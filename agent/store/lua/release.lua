-- End a watcher's lease. The experiment stays on the agenda only if there will be more to see.

local agenda = require('agenda')
local digits = require('numbers').digits
local now = require('clock').now

local queue, progress = ARGV[1], ARGV[2] -- as the watcher saw it, or empty if it could not
local seen_at, pause = tonumber(ARGV[3]), tonumber(ARGV[4])

local key, state = agenda.shard .. queue, require('experiment').state
local is_watched = progress ~= '' and state.revision and queue == agenda.queue()

if is_watched and state.settle and state.evidence_at then
  -- With no traffic at all, the verdict still moves as each bucket of moments.lua comes of age.
  local length = math.ceil(state.settle / 20)
  local bucket = math.floor((seen_at - state.settle) / length)
  if bucket * length <= tonumber(state.evidence_at) then
    redis.call('ZADD', key, digits((bucket + 1) * length + state.settle), agenda.name .. ' ')
  end
end
if is_watched and progress ~= agenda.progress() then
  redis.call('ZADD', key, digits(now + pause), agenda.name)
else
  redis.call('ZREM', key, agenda.name)
end
redis.call('PEXPIRE', key, agenda.LIFE_MS)
return { 'ok' }
