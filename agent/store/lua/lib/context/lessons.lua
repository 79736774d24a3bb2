-- The list of lessons, from which every worker fits the same model. A lesson is one change to one
-- decision, and is written by the script that makes the change. agent/model/context/lessons.py reads them.
--
-- The state counts them all in `lessons`. The first `checkpoint` of them are summed up in `model`, and
-- go once the workers have had time to read them. One stays, by which a worker knows its place.

local experiment = require('experiment')
local digits = require('numbers').digits
local ticket = require('ticket')
local now = require('clock').now

local state, key = experiment.state, experiment.base .. 'lessons'
local READING_MS, REMOVAL, ERASURE = 2000, 6, 7
local lessons = { key = key, TRIED = 5 } -- in the place of an outcome: its silence counts as a trial
local added, start = {}, '[' .. digits(now) .. ',%d,%d,%d,%d,%d,'

function lessons.add(held, was, outcome, before, after, entry)
  if state.roster then -- an entry starts with a seat, and a lesson has the row
    local seat, rest = string.match(entry, '^(%d+)(.*)')
    local arm = require('roster').arm(tonumber(seat), held)
    if not arm then return end
    entry = digits(arm) .. rest
  end
  added[#added + 1] = string.format(start, ticket.full_position(held), was, outcome, before, after) .. entry .. ']'
end

function lessons.write()
  if not added[1] then return end
  require('commands').in_parts('RPUSH', key, added)
  experiment.set('lessons', digits((state.lessons or 0) + #added))
  added = {}
end

-- Each of these lessons takes a row away, so the last arm goes first.
function lessons.remove(leaving)
  for i = #leaving, 1, -1 do
    added[#added + 1] = string.format(start, state.issued, REMOVAL, 0, 0, 0) .. digits(leaving[i].row) .. ']'
  end
  lessons.write()
end

function lessons.erase(held) added[#added + 1] = string.format(start, ticket.full_position(held), ERASURE, 0, 0, 0) .. '0]' end

function lessons.write_erasures()
  if not added[1] then return end
  lessons.write()
  experiment.set('erased', state.lessons)
  experiment.expire(key)
end

-- Whether lessons from before an erasure are left. Only a checkpoint lets them go.
function lessons.has_erased() return lessons.dropped(experiment.base, state) < (state.erased or 0) - 1 end

-- How many have been dropped from the list that lies `under` a base, which has this state.
function lessons.dropped(under, its) return (its.lessons or 0) - redis.call('LLEN', under .. 'lessons') end

function lessons.loss(under, its)
  local dropped, summed = lessons.dropped(under, its), tonumber(its.checkpoint or 0)
  if dropped < 0 or dropped > math.max(0, summed - 1) then return "its key 'lessons' is not whole" end
  if summed > 0 and redis.call('LLEN', under .. 'model') < 2 then return "its key 'model' is missing" end
end

-- The last of the first `count` lessons, if it is kept.
function lessons.last_of(count)
  local index = count - 1 - lessons.dropped(experiment.base, state)
  return index >= 0 and redis.call('LINDEX', key, digits(index))
end

-- Whether the nth is kept, and was written at least this long ago.
function lessons.is_older(n, milliseconds)
  local lesson = lessons.last_of(n)
  return lesson and string.match(lesson, '%d+') + milliseconds <= now
end

-- True once nothing that the checkpoint sums up is left to drop.
function lessons.trim()
  local spare = (state.checkpoint or 0) - 1 - lessons.dropped(experiment.base, state)
  if spare <= 0 then return true end
  if not (lessons.has_erased() or lessons.is_older(tonumber(state.checkpoint), READING_MS)) then return false end
  redis.call('LTRIM', key, digits(spare), -1)
  return true
end

return lessons
