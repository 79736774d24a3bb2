-- Each decision's amounts. `totals:C` has an entry under the stamp of each decision of cohort C that
-- has had an event: its total, the total that the verdict and the lift credit to its draw, how many
-- events it has had (1 byte), whether its draw is credited at all (1), and the event with no id, if any.
--
-- A call works on copies, and `ledger.write` stores them all once nothing can be refused any more.

local cohorts = require('cohorts')
local experiment = require('experiment')
local money = require('rewards/amount/money')
local numbers = require('numbers')
local ticket = require('ticket')

local digits, ZERO = numbers.digits, money.ZERO
local OPEN, FAILURE, SUCCESS, CANCELLED = ticket.OPEN, ticket.FAILURE, ticket.SUCCESS, ticket.CANCELLED
-- Under explicit feedback most decisions get a plain 0, which their four bits say well enough.
local PLAIN_ZERO = ZERO .. ZERO .. '\1\1' .. ZERO
local NOTHING = ZERO .. ZERO .. '\0\0'
local ledger = { events = require('events'), changes = {}, drawn = {} } -- as the modules that count take them
local decisions, checked, keys, owned = {}, {}, {}, {}

local function totals_key(cohort)
  keys[cohort] = keys[cohort] or experiment.base .. 'totals:' .. digits(cohort)
  return keys[cohort]
end

local function loss_in(cohort)
  if checked[cohort] then return end
  checked[cohort] = true
  return require('rewards/amount/losses').of_totals(experiment.base, digits(cohort))
end

function ledger.fields(held, event, unit)
  if unit == ledger.events.NOBODY then return { string.sub(held, 1, ticket.STAMP) .. event } end
  return experiment.state.handed and ledger.events.shared_fields(held, event, unit) or { unit .. event }
end

function ledger.decision(held)
  local stamp = string.sub(held, 1, ticket.STAMP)
  if decisions[stamp] then return decisions[stamp] end
  local outcome, cohort, lane_key = cohorts.find(held)
  local entry = redis.call('HGET', totals_key(cohort), stamp)
  if not entry and outcome == SUCCESS then ledger.loss = "a decision's total is missing" end
  if not entry and outcome == FAILURE then ledger.loss = ledger.loss or loss_in(cohort) end
  local stored = entry or (outcome == FAILURE and PLAIN_ZERO or NOTHING)
  local seat, arm, flags = ticket.seat(held)
  decisions[stamp] = {
    time = ticket.time(held), seat = seat, arm = arm, flags = flags,
    held = held, cohort = cohort, lane_key = lane_key, stored = stored, stored_outcome = outcome, outcome = outcome,
    total = string.sub(stored, 1, 10), credit = string.sub(stored, 11, 20), events = string.byte(stored, 21),
    is_credited = string.byte(stored, 22) == 1, unnamed = string.sub(stored, 23),
  }
  return decisions[stamp]
end

local function outcome_of(total) return money.steps(total) > 0 and SUCCESS or FAILURE end

-- As `ticket.settled` gives it, and with what has changed.
local function change(list, decision, was, outcome, before, after)
  list[#list + 1] = {
    report = decision.held .. string.char(outcome) .. after, -- which is its row in the log
    time = decision.time, arm = decision.arm, seat = decision.seat, flags = decision.flags, outcome = outcome,
    was = was, before = before, after = after,
  }
  return list[#list]
end

-- The decisions whose draws this one's events are credited to: itself, and those its unit was moved
-- from. Only so many of them, from the first on, take new sales.
local function draws(decision)
  local may_have_moved = experiment.state.next_free and require('owners').has_any(decision.cohort, owned)
  if not may_have_moved then return { decision.held }, 1 end
  return require('owners').draws(decision.held)
end

-- A refund goes as far as its sale did, if that `reach` is known, and otherwise to every draw with a
-- credit. The results are the change, and this event's own reach.
function ledger.add(decision, amount, reach)
  local before, after = decision.total, money.sum(decision.total, amount)
  local each = change(ledger.changes, decision, decision.outcome, outcome_of(after), before, after)
  decision.total, decision.outcome, decision.events = after, each.outcome, decision.events + 1
  each.is_refund = money.steps(amount) < 0
  local chain, open = draws(decision)
  for i, held in ipairs(chain) do
    local draw = ledger.decision(held)
    local is_reached = i <= (reach or open) or (each.is_refund and not reach and draw.is_credited)
    if is_reached and (draw.is_credited or draw.outcome ~= CANCELLED) then
      local was, credit = draw.is_credited and outcome_of(draw.credit) or OPEN, money.sum(draw.credit, amount)
      change(ledger.drawn, draw, was, outcome_of(credit), draw.credit, credit)
      draw.credit, draw.is_credited = credit, true
    end
  end
  return each, open
end

function ledger.cancel(decision)
  if not decision.is_credited and select(2, draws(decision)) > 0 then
    change(ledger.drawn, decision, OPEN, CANCELLED, ZERO, ZERO)
  end
  decision.outcome = CANCELLED
  change(ledger.changes, decision, OPEN, CANCELLED, ZERO, ZERO)
end

function ledger.write()
  local writes = require('rewards/amount/writes')
  for stamp, each in pairs(decisions) do
    if each.outcome ~= each.stored_outcome then writes.outcome(each) end
    local entry = each.total .. each.credit .. string.char(each.events, each.is_credited and 1 or 0) .. each.unnamed
    if entry ~= each.stored and not (entry == PLAIN_ZERO and each.stored == NOTHING) then
      writes.entry(each.cohort, stamp, entry)
    end
  end
  writes.send(totals_key)
end

return ledger
