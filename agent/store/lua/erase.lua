-- One step of erasing a unit, or with no unit of taking every id out of the log. The first step frees the
-- unit, and each looks through some of the log. The result is how many of its decisions were found, where
-- to go on unless it is done, where to stop, and 1 if the model has yet to be saved without them.

local experiment = require('experiment')
local labels = require('labels')
local log = require('log')
local digits = require('numbers').digits
local ticket = require('ticket')
local units = require('units')

local incarnation, digest, at, stop = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])

local state, found = experiment.state, 0
local PAGE, MOST_ROWS, MOST_BYTES = 250, 4000, 1000000

local refusal = require('presence').refusal()
if refusal then return refusal end
if state.incarnation ~= incarnation then return { 'unknown' } end
redis.call('HDEL', experiment.state_key, '') -- a script that starts by freeing may write on a full Redis

-- A row that has been handed to another unit keeps that unit.
local function erased(row)
  local plain, id, hash, observed = labels.split(row)
  if digest == '' then return labels.join(plain, id, hash, observed) end
  if state.context then plain = string.sub(plain, 1, ticket.SIZE + 1 + #require('rewards').UNSETTLED) end
  return labels.join(plain, hash == digest and '' or id, hash ~= digest and hash, observed)
end

local function forget(held)
  found = found + 1
  if state.context then require('context/contexts').erase(held) end
end

if not at then
  at, stop = 0, (state.logged_units or state.context) and tonumber(state.issued) or 0
  local tickets = units.tickets(digest, units.DIGEST)[1] or ''
  for first = 1, #tickets, ticket.SIZE do
    forget(string.sub(tickets, first, first + ticket.SIZE - 1))
    if stop > 0 then log.rewrite(string.sub(tickets, first, first + ticket.SIZE - 1), erased) end
  end
  units.forget(digest)
end

at, stop = math.max(at, log.start()), math.min(stop, state.issued)
local last, bytes = math.min(stop, at + MOST_ROWS), 0
while at < last and bytes < MOST_BYTES do
  local list, ends = log.find(at)
  local first, count = at - ends, math.min(PAGE, last - at, ends - at)
  for i, row in ipairs(redis.call('LRANGE', list, digits(first), digits(first + count - 1))) do
    bytes = bytes + #row
    local new = string.find(row, digest, labels.HASH_AT, true) and erased(row) or row
    if new ~= row then
      redis.call('LSET', list, digits(first + i - 1), new)
      if digest ~= '' then forget(row) end
    end
  end
  at = at + count
end

local lessons = state.context and require('context/lessons')
if lessons then lessons.write_erasures() end
return { 'ok', found, at < stop and digits(at) or '', digits(stop), lessons and lessons.has_erased() and 1 or 0 }
