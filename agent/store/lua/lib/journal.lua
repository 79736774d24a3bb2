-- An experiment's events, and the shard's outbox of those that a webhook has yet to take. Each is
-- its time, its place in its call, whose it is, and JSON. A ~ after the place marks one that only says
-- which arms came or went. Those would soon push all others out, so they have a small room of their own.

local agenda = require('agenda')
local experiment = require('experiment')
local digits = require('numbers').digits
local now = require('clock').now

local base, outbox = experiment.base, agenda.shard .. 'outbox'
local MOST_EVENTS, MOST_WAITING, OUTBOX_LIFE_MS = 500, 500, '2592000000'
local TURNOVER_BYTES = 8192
local journal = {}

-- What the watcher has said so far.
function journal.memory() return redis.call('GET', base .. 'watch') or '' end

local function post(entry)
  if redis.call('ZCARD', outbox) >= MOST_WAITING then -- the one that would wait longest makes room
    redis.call('ZREM', outbox, redis.call('ZRANGE', outbox, -1, -1)[1])
    require('deliveries').count('dropped')
  end
  redis.call('ZADD', outbox, digits(now), entry)
  redis.call('PEXPIRE', outbox, OUTBOX_LIFE_MS)
end

local function thin_turnover(key)
  local entries, kept, room = redis.call('LRANGE', key, 0, -1), {}, TURNOVER_BYTES
  for i = #entries, 1, -1 do
    local is_turnover = string.find(entries[i], '^%d+ %d+~')
    if not is_turnover or room > 0 then table.insert(kept, 1, entries[i]) end
    if is_turnover then room = room - #entries[i] end
  end
  if #kept == #entries then return end
  redis.call('UNLINK', key)
  redis.call('RPUSH', key, unpack(kept))
end

-- `events` has a line for each. An empty `memory` leaves that as it is.
function journal.write(events, memory, posts)
  if memory ~= '' then
    redis.call('SET', base .. 'watch', memory)
    experiment.renew('watch')
  end
  if events == '' then return end
  local place = 0
  for mark, event in string.gmatch(events, '(~?)([^\n]+)') do
    local start = string.format('%s %04d%s ', digits(now), place, mark)
    redis.call('RPUSH', base .. 'journal', start .. experiment.state.incarnation .. ' ' .. event)
    if posts == '1' then post(start .. agenda.name .. ' ' .. event) end
    place = place + 1
  end
  if string.sub(events, 1, 1) == '~' then thin_turnover(base .. 'journal') end
  redis.call('LTRIM', base .. 'journal', -MOST_EVENTS, -1)
  experiment.renew('journal')
end

return journal
