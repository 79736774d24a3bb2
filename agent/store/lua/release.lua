-- End a watcher's lease. The experiment stays on the agenda only if there will be more to see.

local agenda = require('agenda')
local digits = require('numbers').digits
local now = require('clock').now

local queue, progress = ARGV[1], ARGV[2] -- as the watcher saw it, or empty if it could not
local seen_at, pause = tonumber(ARGV[3]), tonumber(ARGV[4])

local YOUNG_MS = 2000 -- silence is no sign of a shift before then, as in reports/shifts.py
local shard, name = agenda.place()
local key, state = shard .. queue, require('experiment').state
local is_watched = progress ~= '' and state.revision and queue == agenda.queue()

-- When time alone will next show something, if it will.
local function reminder()
  if state.last_issue and state.last_issue + YOUNG_MS > seen_at then return state.last_issue + YOUNG_MS end
  if not (state.settle and state.evidence_at) then return end
  local length = math.ceil(state.settle / 20) -- of a bucket in moments.lua, which comes of age whole
  local bucket = math.floor((seen_at - state.settle) / length)
  if bucket * length <= tonumber(state.evidence_at) then return (bucket + 1) * length + state.settle end
end

local again = is_watched and math.min(reminder() or math.huge, tonumber(state.next_expiry) or math.huge)
if again and again < math.huge then redis.call('ZADD', key, digits(again), name .. ' ') end
-- For the rest of a second in which there was a reward, lone.lua takes it that the name is listed.
local is_busy = queue == 'due' and math.floor((tonumber(state.evidence_at) or 0) / 1000) == math.floor(now / 1000)
if is_watched and (is_busy or progress ~= agenda.progress()) then
  redis.call('ZADD', key, digits(now + pause), name)
else
  redis.call('ZREM', key, name)
end
if is_watched then agenda.prolong(key) end
return { 'ok' }
