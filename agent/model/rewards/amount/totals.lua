-- A row of 64-bit integers for each arm in `amounts`, and for each of the lift's groups in
-- `lift_amounts`. totals.py reads them. A change has its decision's total `before` and `after`.

local commands = require('commands')
local experiment = require('experiment')
local money = require('rewards/amount/money')
local numbers = require('numbers')
local ticket = require('ticket')

local tally = numbers.tally
local TOTAL, COUNTED, SQUARES, CAPPED, REFUNDS, LATE_REFUNDS, MISSED, WIDTH = 0, 2, 4, 6, 7, 8, 11, 12
local FORMER = { [ticket.SUCCESS] = 9, [ticket.FAILURE] = 10 }
local totals = {}

local function add_limbs(added, at, sign, high, low)
  added[at], added[at + 1] = (added[at] or 0) + sign * high, (added[at + 1] or 0) + sign * low
end

local function count(added, first, total, sign)
  if total == money.ZERO then return end
  add_limbs(added, first + TOTAL, sign, money.limbs(total))
  add_limbs(added, first + COUNTED, sign, money.split(money.counted(total)))
  add_limbs(added, first + SQUARES, sign, money.split(select(2, money.parts(total))))
  if money.steps(total) > money.CAP then tally(added, first + CAPPED, sign) end
end

-- `row_of` gives a change's row, or nil to leave it out.
function totals.add(suffix, changes, row_of)
  local added = {}
  for _, each in ipairs(changes) do
    local row = each.before ~= each.after and row_of(each)
    if row then
      count(added, row * WIDTH, each.before, -1)
      count(added, row * WIDTH, each.after, 1)
      if each.is_refund then tally(added, row * WIDTH + REFUNDS, 1) end
      if each.is_late_refund then tally(added, row * WIDTH + LATE_REFUNDS, 1) end
      if each.was ~= each.outcome and FORMER[each.was] then tally(added, row * WIDTH + FORMER[each.was], 1) end
    end
  end
  commands.add(experiment.base .. suffix, added)
end

function totals.add_missed(by_arm)
  local added = {}
  for arm, parts in pairs(by_arm) do added[arm * WIDTH + MISSED] = math.ceil(parts) end
  commands.add(experiment.base .. 'amounts', added)
end

-- For each arm, what counts and its squares.
function totals.by_arm()
  local packed, rows = redis.call('GET', experiment.base .. 'amounts') or '', {}
  for arm = 0, math.ceil(#packed / (8 * WIDTH)) - 1 do
    local function limb(column) return numbers.u64(packed, 8 * (arm * WIDTH + column) + 1) end
    local function sum(column) return limb(column) * money.LIMB + limb(column + 1) end
    rows[arm] = { sum(COUNTED), sum(SQUARES) }
  end
  return rows
end

-- Whether just those rows have money that counts which have successes.
function totals.fit(packed, packed_counts)
  local counts = require('counts')
  for row = 0, math.max(counts.rows(packed_counts), math.ceil(#packed / (8 * WIDTH))) - 1 do
    local first = 8 * (row * WIDTH + COUNTED)
    local limbs = string.sub(packed, first + 1, first + 16)
    local has_money = limbs ~= string.rep('\0', #limbs)
    if has_money ~= (counts.at(packed_counts, row, counts.SUCCESSES) > 0) then return false end
  end
  return true
end

return totals
