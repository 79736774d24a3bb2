-- Add a group of events to their decisions, each at most once. The result has 13 bytes for each: one of
-- the statuses below, the arm, and the amount that a resent event had the first time.

local arrivals = require('arrivals')
local events = require('events')
local ledger = require('rewards/amount/ledger')
local money = require('rewards/amount/money')
local numbers = require('numbers')
local ticket = require('ticket')
local units = require('units')
local view = require('view')

local reports, -- agent/decisions/rewards/amount.py packs them
  claims, -- one for each unit whose ticket is among them
  unmatched = unpack(ARGV, view.OWN) -- observes by unit that found no decision

local RECORDED, DUPLICATE, OTHER_AMOUNT, WAS_CANCELLED, HAS_EVENTS, FULL = 1, 2, 3, 4, 5, 6
local CLOSED, UNKNOWN, NO_SALE, OTHER_ARM, TOO_EARLY = 7, 8, 9, 10, 11
local QUESTION, AMOUNT, CANCEL = '?', '+', 'x' -- a report that was refused only asks if it is a resend
local REPORT, MOST_EVENTS, ANY_ARM, NOBODY, sub = 92, 100, 65535, events.NOBODY, string.sub

local refusal = require('presence').open()
if refusal then return refusal end
if not view.has_settings() then return view.stale() end
if claims ~= '' and not units.claims_hold(claims) then return view.stale() end

local new_events, late, ambiguous = {}, 0, 0

-- What is kept of an event: its kind, its amount, its decision's ticket, and its reach as in the ledger.
local function known(field) return new_events[field] or events.find({ field }) end

-- A resend with no id may be of an event that one of the unit's earlier decisions has.
local function earlier_with(amount, unit, latest)
  local tickets = units.tickets(unit, units.DIGEST)[1]
  for at = #tickets - 2 * ticket.SIZE, 0, -ticket.SIZE do
    local decision = ledger.decision(sub(tickets, at + 1, at + ticket.SIZE))
    if decision.unnamed == amount and decision.outcome ~= ticket.CLOSED then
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

local function answer(report)
  local kind, amount, held = sub(report, 1, 1), sub(report, 2, 11), sub(report, 12, 41)
  local event, sale, unit = sub(report, 42, 53), sub(report, 54, 65), sub(report, 66, 77)
  local by_unit, arm = string.byte(report, 78) == 1, numbers.u16(report, 79)
  local occurred, made_by = numbers.u48(report, 81), numbers.u48(report, 87)
  local owner = unit ~= NOBODY and unit or sub(held, 1, ticket.STAMP)
  local seen = event ~= NOBODY and known(owner .. event)
  if seen then
    local was_cancel, is_same = sub(seen, 1, 1) == CANCEL, sub(seen, 2, 11) == amount
    return sub(seen, 12, 41), is_same and DUPLICATE or was_cancel and WAS_CANCELLED or OTHER_AMOUNT, sub(seen, 2, 11)
  end
  if kind == QUESTION then return held, UNKNOWN end
  local sales_reach
  if sale ~= NOBODY then
    local sold = known(owner .. sale)
    if sold and sub(sold, 1, 1) == AMOUNT and money.steps(sub(sold, 2, 11)) >= 0 then
      held, sales_reach = sub(sold, 12, 41), string.byte(sold, 42)
    elseif by_unit then
      return held, NO_SALE
    end
    if arm ~= ANY_ARM and arm ~= ticket.settled(held).arm then return held, OTHER_ARM end
    if occurred > 0 and ticket.time(held) > made_by then return held, TOO_EARLY end
  elseif by_unit and event == NOBODY and kind == AMOUNT and occurred == 0 then
    held = earlier_with(amount, unit, held) or held
  end
  local status, first, reach = settle(ledger.decision(held), kind, amount, event ~= NOBODY, occurred, sales_reach)
  if event ~= NOBODY and status <= DUPLICATE then
    new_events[owner .. event] = kind .. amount .. held .. string.char(reach or 0)
  end
  return held, status, first
end

local results = {}
for at = 0, #reports - REPORT, REPORT do
  local held, status, first = answer(sub(reports, at + 1, at + REPORT))
  if status == CLOSED then late = late + 1 end
  results[#results + 1] = string.char(status) .. numbers.encode(ticket.settled(held).arm, 2) .. (first or money.ZERO)
end
local loss = ledger.loss or require('rewards/amount/losses').before_writing()
if loss then return { 'damaged', loss } end

local changes = ledger.changes
events.keep(new_events)
if changes[1] then
  arrivals.begin()
  ledger.write()
  require('rewards/amount/counting').count(changes, ledger.drawn)
end
arrivals.finish(changes, late, tonumber(unmatched), ambiguous)
return view.done(table.concat(results))
