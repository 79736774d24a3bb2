-- The ledger's writes, gathered so that each key takes one command.

local cohorts = require('cohorts')
local commands = require('commands')
local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')

local digits, ARMS = numbers.digits, ticket.ARMS
local bits, entries, closed = {}, {}, {} -- by lane, by cohort, and by cohort and seat
local writes = {}

-- Up to four values.
local function append(lists, key, ...)
  lists[key] = lists[key] or {}
  local list, n = lists[key], #lists[key]
  list[n + 1], list[n + 2], list[n + 3], list[n + 4] = ...
end

function writes.outcome(decision)
  local offset = digits(4 * ticket.number(decision.held))
  append(bits, decision.lane_key, 'SET', 'u4', offset, digits(decision.outcome))
  if decision.arm and decision.stored_outcome == ticket.OPEN then
    numbers.tally(closed, decision.cohort * ARMS + decision.seat, -1)
  end
end

function writes.entry(cohort, stamp, entry) append(entries, cohort, stamp, entry) end

function writes.send(totals_key)
  for key, arguments in pairs(bits) do commands.in_parts('BITFIELD', key, arguments) end
  for at, n in pairs(closed) do
    redis.call('HINCRBY', cohorts.key(math.floor(at / ARMS)), digits(at % ARMS), digits(n))
  end
  for cohort, fields in pairs(entries) do
    local key = totals_key(cohort)
    local before = redis.call('HLEN', key)
    commands.in_parts('HSET', key, fields)
    local new = redis.call('HLEN', key) - before
    if new > 0 then redis.call('HINCRBY', cohorts.key(cohort), 'totals', digits(new)) end -- so a loss shows
    experiment.expire(key, cohorts.closing_time(cohort) + 1000)
  end
end

return writes
