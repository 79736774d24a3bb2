-- When only successes are reported, a decision of a given age is worth F(age) of a trial. A sum over
-- contexts cannot be reweighed as they age, so each decision becomes a whole trial once, at one of
-- eight quantiles of F. It waits for that in one of eight queues, whether or not it succeeds.

local cohorts = require('cohorts')
local commands = require('commands')
local experiment = require('experiment')
local ticket = require('ticket')

local base = experiment.base
local QUEUES, MOST_WORK, STEP = 8, 1000, 125
local silence = { QUEUES = QUEUES }

local function key(queue) return base .. 'waiting:' .. queue end

-- Steps of the golden ratio spread any repeating pattern of visitors evenly over the queues.
local function queue_of(stamp) return math.floor(ticket.position(stamp) * 0.6180339887498949 % 1 * QUEUES) + 1 end

-- For `lifetime.keys`.
function silence.list_keys(under, found)
  if under == base and experiment.state.format and not experiment.state.context then return end
  for queue = 1, QUEUES do found['waiting:' .. queue] = true end
end

function silence.wait(stamps)
  local queues = {}
  for _, stamp in ipairs(stamps) do
    local queue = queue_of(stamp)
    queues[queue] = queues[queue] or {}
    table.insert(queues[queue], stamp)
  end
  for queue, waiting in pairs(queues) do
    commands.in_parts('RPUSH', key(queue), waiting)
    if experiment.state.idle then experiment.expire(key(queue)) end
  end
end

function silence.has_taught(held)
  local first = redis.call('LINDEX', key(queue_of(held)), 0)
  return not first or (ticket.position(held) - ticket.position(first)) % 2 ^ 32 >= 2 ^ 31
end

-- Make trials of each queue's decisions up to its time, from `made_by`. False if some are left to do.
function silence.teach(made_by)
  local lessons, work = require('context/lessons'), 0
  for queue = 1, QUEUES do
    local latest, ripe = made_by(queue), STEP
    while ripe == STEP and work < MOST_WORK do
      ripe = 0
      for _, stamp in ipairs(redis.call('LRANGE', key(queue), 0, STEP - 1)) do
        local time = ticket.time(stamp)
        if time > latest then break end
        local entry = redis.call('HGET', cohorts.contexts_key(cohorts.at(time)), string.sub(stamp, 7))
        if entry then lessons.add(stamp, ticket.OPEN, lessons.TRIED, 0, 0, entry) end -- else it was cancelled
        ripe = ripe + 1
      end
      if ripe > 0 then redis.call('LTRIM', key(queue), ripe, -1) end
      work = work + ripe
    end
  end
  lessons.write()
  if work > 0 and experiment.state.idle then experiment.expire(lessons.key) end
  return work < MOST_WORK
end

return silence
