-- Adding events to their decisions' totals, each at most once: rewards that are amounts, or harms.
-- A ledger has the totals, and says under which `fields` of its `events` an event is kept.

local money = require('rewards/amount/money')
local numbers = require('numbers')
local ticket = require('ticket')
local units = require('units')

local RECORDED, DUPLICATE, OTHER_AMOUNT, WAS_CANCELLED, HAS_EVENTS, FULL = 1, 2, 3, 4, 5, 6
local CLOSED, UNKNOWN, NO_SALE, OTHER_ARM, TOO_EARLY, HAS_HARMS = 7, 8, 9, 10, 11, 12
local QUESTION, AMOUNT, CANCEL = '?', '+', 'x' -- a report that was refused only asks if it is a resend
local REPORT, MOST_EVENTS, ANY_ARM, NOBODY, sub = 92, 100, 65535, string.rep('\0', units.DIGEST), string.sub

local state, u16, u48 = require('experiment').state, numbers.u16, numbers.u48
local amounts, new_events, ambiguous, ledger = {}, {}, 0, nil

-- What is kept of an event: its kind, its amount, its decision's ticket, and its reach as in the ledger.
local function known(fields)
  for _, field in ipairs(fields) do
    if new_events[field] then return new_events[field] end
  end
  return ledger.events.find(fields)
end

-- Whether it may have chosen an arm of the same name. A removed arm's differed from those beside it.
local function may_match(held, latest)
  local old, new = ticket.settled(held), ticket.settled(latest)
  if old.arm or not new.arm then return old.arm == new.arm or not new.arm end
  return not require('roster').arm(new.seat, held)
end

-- A resend with no id may be of an event that one of the unit's earlier decisions has.
local function earlier_with(amount, unit, latest, arm)
  local tickets = units.tickets(unit, units.DIGEST)[1]
  for at = #tickets - 2 * ticket.SIZE, 0, -ticket.SIZE do
    local decision = ledger.decision(sub(tickets, at + 1, at + ticket.SIZE))
    if decision.unnamed == amount and decision.outcome ~= ticket.CLOSED
      and (arm == ANY_ARM or may_match(decision.held, latest)) then
      if ledger.decision(latest).unnamed == '' then ambiguous = ambiguous + 1 end
      return decision.held
    end
  end
end

local function settle(decision, kind, amount, is_named, occurred, sales_reach)
  local outcome = decision.outcome
  if outcome == ticket.NEVER_ISSUED then return UNKNOWN end
  if outcome == ticket.CLOSED then return CLOSED end
  if outcome == ticket.CANCELLED then return kind == CANCEL and DUPLICATE or WAS_CANCELLED end
  if kind == CANCEL then
    if outcome ~= ticket.OPEN then return HAS_EVENTS end
    if state.guardrails and require('harms/keys').has_any(decision.held) then return HAS_HARMS end
    ledger.cancel(decision)
    return RECORDED
  end
  if not is_named and decision.unnamed ~= '' then
    return decision.unnamed == amount and DUPLICATE or OTHER_AMOUNT, decision.unnamed
  end
  if decision.events >= MOST_EVENTS then return FULL end
  if not is_named then decision.unnamed = amount end
  local each, reach = ledger.add(decision, amount, sales_reach)
  each.occurred = occurred
  return RECORDED, nil, reach
end

local function arm_of(held) return ticket.settled(held).arm end

-- The arm of the report that follows `at` bytes, its status, and the amount that it had the first time.
local function answer(reports, at)
  local kind, amount, held = sub(reports, at + 1, at + 1), sub(reports, at + 2, at + 11), sub(reports, at + 12, at + 41)
  local event, sale, unit = sub(reports, at + 42, at + 53), sub(reports, at + 54, at + 65), sub(reports, at + 66, at + 77)
  local by_unit, arm, occurred = string.byte(reports, at + 78) == 1, u16(reports, at + 79), u48(reports, at + 81)
  local seen = event ~= NOBODY and known(ledger.fields(held, event, unit))
  if seen then
    local was_cancel, is_same = sub(seen, 1, 1) == CANCEL, sub(seen, 2, 11) == amount
    return arm_of(sub(seen, 12, 41)), is_same and DUPLICATE or was_cancel and WAS_CANCELLED or OTHER_AMOUNT, sub(seen, 2, 11)
  end
  if kind == QUESTION then return arm_of(held), UNKNOWN end
  local sales_reach
  if sale ~= NOBODY then
    local sold = known(ledger.fields(held, sale, unit))
    if sold and sub(sold, 1, 1) == AMOUNT and money.steps(sub(sold, 2, 11)) >= 0 then
      held, sales_reach = sub(sold, 12, 41), string.byte(sold, 42)
    elseif by_unit then
      return arm_of(held), NO_SALE
    end
    if arm ~= ANY_ARM and arm ~= (arm_of(held) or arm) then return arm_of(held), OTHER_ARM end
    if occurred > 0 and ticket.time(held) > u48(reports, at + 87) then return arm_of(held), TOO_EARLY end
  elseif by_unit and event == NOBODY and kind == AMOUNT and occurred == 0 then
    held = earlier_with(amount, unit, held, arm) or held
  end
  local decision = ledger.decision(held)
  local status, first, reach = settle(decision, kind, amount, event ~= NOBODY, occurred, sales_reach)
  if event ~= NOBODY and status <= DUPLICATE then
    local fields, value = ledger.fields(held, event, unit), kind .. amount .. held .. string.char(reach or 0)
    new_events[fields[1]], new_events[fields[2] or fields[1]] = value, value
  end
  return decision.arm, status, first
end

-- Nothing is written. The first result has 13 bytes for each report: one of the statuses above, the arm, and
-- the amount that a resent event had the first time. Then the events to keep, and the late and ambiguous ones.
function amounts.answer(reports, its_ledger)
  local results, late = {}, 0
  ledger = its_ledger
  for at = 0, #reports - REPORT, REPORT do
    local arm, status, first = answer(reports, at)
    if status == CLOSED then late = late + 1 end
    arm = arm or require('roster').REMOVED
    results[#results + 1] = string.char(status, math.floor(arm / 256), arm % 256) .. (first or money.ZERO)
  end
  return table.concat(results), new_events, late, ambiguous
end

return amounts
