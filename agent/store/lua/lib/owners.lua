-- What ties a decision to its unit, and to the unit's other decisions: a ticket does not name them.
-- `owners:C` has an entry under the stamp of each decision of cohort C that needs one: the unit's
-- hash (12 bytes), whether the decision is out of the verdict and the lift (1), and the ticket that
-- steering moved the unit from, if it did. The field `moved` says that a unit was moved from C.
-- Shared by the experiments of one call.

local cohorts = require('cohorts')
local experiment = require('experiment')
local digits = require('numbers').digits
local ticket = require('ticket')
local now = require('clock').now

local IN, OUT, MOST_MOVES = '\0', '\1', 100
local owners = {}

local function key_of(cohort) return experiment.base .. 'owners:' .. digits(cohort) end
local function key(held) return key_of(cohorts.at(ticket.time(held))) end
local function stamp(held) return string.sub(held, 1, ticket.STAMP) end
local function entry(held) return redis.call('HGET', key(held), stamp(held)) or '' end
local function is_out(found) return string.sub(found, 13, 13) == OUT end
local function moved_from(found) return string.sub(found, 14) end
local function is_sticky(held) return now < ticket.time(held) + experiment.state.sticky end

local function expire(held) experiment.expire(key(held), cohorts.closing_time(cohorts.at(ticket.time(held))) + 1000) end

local function write(command, held, field, value)
  redis.call(command, key(held), field, value)
  expire(held)
end

-- A full Redis still serves repeats, so this write may fail. The key is there already.
local function take_out(held, digest, found)
  redis.pcall('HSET', key(held), stamp(held), digest .. OUT .. moved_from(found))
end

-- Most cohorts have no entry at all, so a group asks this once for each. `known` keeps the answers.
function owners.has_any(cohort, known)
  if known[cohort] == nil then known[cohort] = redis.call('HLEN', key_of(cohort)) > 0 end
  return known[cohort]
end

function owners.unit(held)
  local found = entry(held)
  return found ~= '' and string.sub(found, 1, 12) or nil
end

-- A decision is handed to another unit. It stays known by the first that had it.
function owners.keep(held, digest)
  if cohorts.outcome(held) ~= ticket.CLOSED then write('HSETNX', held, stamp(held), digest .. IN) end
end

-- Decisions that have just been issued, and follow no other: each one's unit, by its ticket.
function owners.name(digests)
  local entries, any = {}, next(digests)
  for held, digest in pairs(digests) do entries[stamp(held)] = digest .. IN end
  require('commands').set_all(key(any), entries)
  expire(any)
end

-- A unit has just been given `new`. `old` is its decision before that.
function owners.link(digest, old, new)
  local source, outcome = '', cohorts.outcome(old)
  if outcome ~= ticket.CLOSED then
    write('HSETNX', old, stamp(old), digest .. IN)
    source = moved_from(entry(old))
    -- Had its arm been servable, it would have got `old` again. One that counts for nothing is
    -- passed over, which keeps the chain short.
    local counts = ticket.weight(old) > 0 or ticket.settled(old).flags % 2 == ticket.COMPARED
    local is_open = outcome == ticket.OPEN or (require('rewards').TAKES_MANY_EVENTS and outcome ~= ticket.CANCELLED)
    local takes_harms = experiment.state.guardrails and outcome ~= ticket.CANCELLED
    if is_sticky(old) and (is_open and counts or takes_harms) then
      source = old
      write('HSET', old, 'moved', 1)
    end
  end
  write('HSET', new, stamp(new), digest .. IN .. source)
end

-- A unit has come back. Past a decision's stickiness, an unmoved unit now gets a new one while a
-- moved one does not, and a later report cannot say which visit it is about. So in a cohort from
-- which units have been moved, such decisions are left out for all units alike.
function owners.visit(digest, held)
  for _ = 1, MOST_MOVES do
    local found = entry(held)
    if not is_sticky(held) and not is_out(found) and redis.call('HGET', key(held), 'moved') then
      take_out(held, digest, found)
    end
    held = moved_from(found)
    if held == '' then return end
  end
end

-- Also give a moved unit's outcome to each decision that it was moved from, once.
local function follow_moves(outcome, found, drawn)
  for _ = 1, MOST_MOVES do
    local old = moved_from(found)
    if old == '' or cohorts.outcome(old) == ticket.CLOSED then return end
    found = entry(old)
    if found == '' or is_out(found) then return end
    if cohorts.outcome(old) == ticket.OPEN then
      take_out(old, string.sub(found, 1, 12), found)
      drawn[#drawn + 1] = ticket.settled(old .. string.char(outcome))
    end
  end
end

-- The settled decisions as the verdict and the lift must see them: each random draw is judged by
-- its unit's first outcome, wherever steering has taken the unit since. Otherwise the arms whose
-- units are moved would lose rewards that the others keep.
function owners.as_drawn(settled)
  local drawn, known = {}, {}
  for _, each in ipairs(settled) do
    local found = owners.has_any(cohorts.at(each.time), known) and entry(each.report) or ''
    if found == '' or not is_out(found) then
      drawn[#drawn + 1] = each
      if found ~= '' and each.outcome ~= ticket.CANCELLED then follow_moves(each.outcome, found, drawn) end
    end
  end
  return drawn
end

-- Likewise where every event counts: the tickets of this decision and of the open ones that its unit
-- was moved from, and how many of those come before the first that is left out.
function owners.draws(held)
  local draws, before_out = {}, nil
  while held ~= '' and #draws <= MOST_MOVES and cohorts.outcome(held) ~= ticket.CLOSED do
    local found = entry(held)
    if is_out(found) then before_out = before_out or #draws end
    draws[#draws + 1], held = held, moved_from(found)
  end
  return draws, before_out or #draws
end

return owners
