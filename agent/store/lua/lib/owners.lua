-- What ties a decision to its unit's other decisions, since a ticket does not name its unit.
-- `owners:C` has an entry under the stamp of each decision in cohort C whose unit has had several:
-- the unit's hash (12 bytes), and whether a later decision has answered for it (1). If steering
-- moved the unit here, there follow when it last chose (6), and the ticket that it was moved from.

local cohorts = require('cohorts')
local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')
local now = require('clock').now

local state = experiment.state
local ANSWERED, MOST_MOVES = '\1', 1000
local owners = {}

local function key(held) return experiment.base .. 'owners:' .. cohorts.at(ticket.time(held)) end
local function stamp(held) return string.sub(held, 1, ticket.STAMP) end
local function entry(held) return redis.call('HGET', key(held), stamp(held)) or '' end
local function is_sticky(held, time) return time < ticket.time(held) + state.sticky end

local function write(command, held, value)
  redis.call(command, key(held), stamp(held), value)
  experiment.expire(key(held), cohorts.closing_time(cohorts.at(ticket.time(held))) + 1000)
end

function owners.unit(held)
  local found = entry(held)
  return found ~= '' and string.sub(found, 1, 12) or nil
end

-- A unit that had the decision `old` has just been given `new`.
function owners.link(digest, old, new)
  local outcome = cohorts.outcome(old)
  if outcome ~= ticket.CLOSED then write('HSETNX', old, digest .. '\0') end
  -- Had its arm been servable, it would have got `old` again.
  local moved = outcome == ticket.OPEN and is_sticky(old, now)
  write('HSET', new, digest .. '\0' .. (moved and numbers.encode(now, 6) .. old or ''))
end

-- A unit has come back. Once its first decision's stickiness is over, that ends the decision's
-- claim on its reward, as it would have for a unit that was never moved.
function owners.visit(held)
  local found = entry(held)
  if #found <= 13 then return end
  local visited = string.sub(found, 1, 13) .. numbers.encode(now, 6) .. string.sub(found, 20)
  redis.pcall('HSET', key(held), stamp(held), visited) -- a full Redis still serves repeats
end

-- Also give a moved unit's outcome to each decision that it was moved from.
local function follow_moves(each, found, drawn)
  local last_visit = numbers.u48(found, 14)
  for _ = 1, MOST_MOVES do
    local old = string.sub(found, 20)
    if old == '' or not is_sticky(old, last_visit) or cohorts.outcome(old) ~= ticket.OPEN then return end
    found = entry(old)
    if string.sub(found, 13, 13) ~= '\0' then return end
    redis.call('HSET', key(old), stamp(old), string.sub(found, 1, 12) .. ANSWERED .. string.sub(found, 14))
    drawn[#drawn + 1] = ticket.settled(old .. string.char(each.outcome))
  end
end

-- The settled decisions as the verdict and the lift must see them: each random draw is judged by
-- its unit's first outcome, wherever steering has taken the unit since. Otherwise the arms whose
-- units are moved would lose rewards that the others keep.
function owners.as_drawn(settled)
  local drawn = {}
  for _, each in ipairs(settled) do
    local found = entry(each.report)
    if string.sub(found, 13, 13) ~= ANSWERED then
      drawn[#drawn + 1] = each
      if #found > 13 and each.outcome ~= ticket.CANCELLED then follow_moves(each, found, drawn) end
    end
  end
  return drawn
end

return owners
