-- Everything that follows from a group's changes to the ledger.

local commands = require('commands')
local counts = require('counts')
local experiment = require('experiment')
local moments = require('rewards/amount/moments')
local money = require('rewards/amount/money')
local ticket = require('ticket')
local totals = require('rewards/amount/totals')
local tally = require('numbers').tally

local base, state = experiment.base, experiment.state
local FOLLOW_UP_WIDTH = 128 -- ripening.py reads `follow_ups`
local counting = {}

local function time_delays(changes)
  local delay, firsts, follow_ups = require('delay'), {}, {}
  for _, each in ipairs(changes) do
    local gain = money.parts(each.after) - money.parts(each.before)
    if each.was ~= ticket.SUCCESS then
      firsts[#firsts + 1] = each
    elseif gain ~= 0 then
      local row = gain > 0 and 0 or FOLLOW_UP_WIDTH
      tally(follow_ups, row + delay.bin(delay.occurred(each) - each.time), 1)
      tally(follow_ups, row + FOLLOW_UP_WIDTH - 1, math.abs(gain))
    end
  end
  delay.settled(firsts)
  commands.add(base .. 'follow_ups', follow_ups)
end

-- All of a decision's events fade from its own time, so that a refund takes back just what is left.
local function fade(changes)
  local fading, faded = require('fading'), {}
  local conversion, amount = require('rewards/binary'), require('rewards/amount')
  for _, each in ipairs(changes) do
    local weight = fading.weight(each.time)
    conversion.tally_faded(faded, each.arm, each.outcome, weight)
    if each.was ~= ticket.OPEN then conversion.tally_faded(faded, each.arm, each.was, -weight) end
    local counted, squares = amount.faded_fields(each.arm)
    tally(faded, counted, weight * (money.counted(each.after) - money.counted(each.before)))
    tally(faded, squares, weight * (select(2, money.parts(each.after)) - select(2, money.parts(each.before))))
  end
  fading.add(faded)
end

-- An earlier stage's sums are in the record, out of reach. So its refunds are kept beside them.
local function missed_refunds(drawn)
  local missed, in_stage = {}, require('restarts').counts('verdict')
  for _, each in ipairs(drawn) do
    if each.arm and not in_stage(each) and each.time + (state.settle or 0) <= tonumber(state.verdict_since) then
      local refunded = money.parts(each.before) - money.parts(each.after)
      if refunded > 0 then tally(missed, each.arm, refunded * ticket.weight(each.report)) end
    end
  end
  return missed
end

function counting.count(changes, drawn)
  if state.roster then changes = require('roster').present(changes) end
  local added = {}
  for _, each in ipairs(changes) do
    counts.tally(added, each.arm, each)
    each.is_late_refund = each.is_refund and moments.has_settled(each.time)
  end
  commands.add(base .. 'counts', added)
  totals.add('amounts', changes, function(each) return each.arm end)
  if state.successes_only then time_delays(changes) end
  if state.half_life then fade(changes) end
  moments.add(drawn)
  totals.add_missed(missed_refunds(drawn))
  if state.lift_holdout then
    require('lift').settled(drawn)
    totals.add('lift_amounts', drawn, require('lift').rows())
  end
end

return counting
