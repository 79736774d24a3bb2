-- Each decision's amounts. `totals:C` has an entry under the stamp of each decision of cohort C that
-- has had an event: its total, the total that the verdict and the lift credit to its draw, how many
-- events it has had (1 byte), whether its draw is credited at all (1), and the event with no id, if any.
--
-- A call works on copies, and `ledger.write` stores them all once nothing can be refused any more.

local cohorts = require('cohorts')
local experiment = require('experiment')
local money = require('rewards/amount/money')
local outcomes = require('outcomes')
local numbers = require('numbers')
local ticket = require('ticket')

local digits, sub, ZERO = numbers.digits, string.sub, money.ZERO
local OPEN, FAILURE, SUCCESS, CANCELLED = ticket.OPEN, ticket.FAILURE, ticket.SUCCESS, ticket.CANCELLED
-- Under explicit feedback most decisions get a plain 0, which their four bits say well enough.
local PLAIN_ZERO = ZERO .. ZERO .. '\1\1' .. ZERO
local NOTHING = ZERO .. ZERO .. '\0\0'
local changes, drawn = {}, {} -- as the modules that count take them
local ledger = { events = require('events'), changes = changes, drawn = drawn }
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
  if unit == ledger.events.NOBODY then return { sub(held, 1, ticket.STAMP) .. event } end
  return experiment.state.handed and ledger.events.shared_fields(held, event, unit) or { unit .. event }
end

function ledger.decision(held)
  local stamp = sub(held, 1, ticket.STAMP)
  if decisions[stamp] then return decisions[stamp] end
  local issued, lane, number = ticket.settled(held)
  local cohort, outcome, block = cohorts.at(issued.time), outcomes.find(issued.time, lane, number)
  local entry = redis.call('HGET', totals_key(cohort), stamp)
  if not entry and outcome == SUCCESS then ledger.loss = "a decision's total is missing" end
  if not entry and outcome == FAILURE then ledger.loss = ledger.loss or loss_in(cohort) end
  local stored = entry or (outcome == FAILURE and PLAIN_ZERO or NOTHING)
  local decision = {
    held = held, issued = issued, arm = issued.arm, cohort = cohort, block = block, number = number, stored = stored,
    outcome = outcome, total = ZERO, credit = ZERO, events = 0, is_credited = false, unnamed = '',
  }
  if stored ~= NOTHING then
    decision.total, decision.credit, decision.unnamed = sub(stored, 1, 10), sub(stored, 11, 20), sub(stored, 23)
    decision.events, decision.is_credited = string.byte(stored, 21), string.byte(stored, 22) == 1
  end
  decisions[stamp] = decision
  return decision
end

local function outcome_of(total) return money.steps(total) > 0 and SUCCESS or FAILURE end

-- As `ticket.settled` gives it, and with what has changed.
local function change(decision, was, outcome, before, after)
  local issued = decision.issued
  return {
    report = decision.held .. string.char(outcome) .. after, -- which is its row in the log
    time = issued.time, position = issued.position, arm = issued.arm, seat = issued.seat, flags = issued.flags,
    outcome = outcome, was = was, before = before, after = after,
  }
end

local function settle(decision, outcome, after)
  local each = change(decision, decision.outcome, outcome, decision.total, after)
  outcomes.change(decision.block, decision.number, each, each.was)
  decision.outcome, decision.total, changes[#changes + 1] = outcome, after, each
  return each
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
  local total = money.sum(decision.total, amount)
  local each = settle(decision, outcome_of(total), total)
  decision.events, each.is_refund = decision.events + 1, money.steps(amount) < 0
  local chain, open = draws(decision)
  for i = 1, #chain do
    local draw = chain[i] == decision.held and decision or ledger.decision(chain[i])
    local is_reached = i <= (reach or open) or (each.is_refund and not reach and draw.is_credited)
    if is_reached and (draw.is_credited or draw.outcome ~= CANCELLED) then
      local was, credit = draw.is_credited and outcome_of(draw.credit) or OPEN, money.sum(draw.credit, amount)
      -- Usually the draw changes just as its decision does, and then one table serves both lists.
      local is_same = draw == decision and was == each.was and credit == total and not each.is_refund
      drawn[#drawn + 1] = is_same and each or change(draw, was, outcome_of(credit), draw.credit, credit)
      draw.credit, draw.is_credited = credit, true
    end
  end
  return each, open
end

function ledger.cancel(decision)
  local each = settle(decision, CANCELLED, ZERO)
  if not decision.is_credited and select(2, draws(decision)) > 0 then drawn[#drawn + 1] = each end
end

function ledger.write()
  outcomes.write()
  local entries = {} -- by cohort
  for stamp, each in pairs(decisions) do
    local entry = each.total .. each.credit .. string.char(each.events, each.is_credited and 1 or 0) .. each.unnamed
    if entry ~= each.stored and not (entry == PLAIN_ZERO and each.stored == NOTHING) then
      entries[each.cohort] = entries[each.cohort] or {}
      entries[each.cohort][stamp] = entry
    end
  end
  for cohort, fields in pairs(entries) do
    local key = totals_key(cohort)
    local before = redis.call('HLEN', key)
    require('commands').set_all(key, fields)
    local new = redis.call('HLEN', key) - before
    if new > 0 then redis.call('HINCRBY', cohorts.key(cohort), 'totals', digits(new)) end -- so a loss shows
    experiment.expire(key, cohorts.closing_time(cohort) + 1000)
  end
end

return ledger
