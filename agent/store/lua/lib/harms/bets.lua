-- The bets that an arm does more harm than the control; docs/verdict.md has the maths. A field ID:ARM of
-- `harm_bets` has the arm's count of harms, then for each stake the log of what its harms have multiplied
-- the bet by, then for each the log of what has been staked, as it would stand at the test's start.

local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')

local key, digits, log = experiment.base .. 'harm_bets', numbers.digits, math.log
local STAKES, LARGEST, FIRST_SHARE, HALFWAY = 10, 0.9, 0.6, 200
local bets = {}

local function read(id, arm)
  local row = numbers.parsed(redis.call('HGET', key, id .. ':' .. digits(arm)))
  if row[1] then return row end
  row[1] = 0
  for i = 1, STAKES do row[1 + i], row[1 + STAKES + i] = 0, log(FIRST_SHARE) end
  return row
end

local function write(id, arm, row) redis.call('HSET', key, id .. ':' .. digits(arm), numbers.joined(row)) end

local function log_sum(a, b) return math.max(a, b) + log(1 + math.exp(-math.abs(a - b))) end

-- The rest of the wealth is staked bit by bit, so a long harmless past cannot hide a new harm.
local function staked_by(harms) return (1 - FIRST_SHARE) * harms / (harms + HALFWAY) end

local function stake_more(row, harms, controls)
  local more = staked_by(row[1] + harms) - staked_by(row[1])
  row[1] = row[1] + harms
  if more <= 0 then return end
  for i = 1, STAKES do
    row[1 + STAKES + i] = log_sum(row[1 + STAKES + i], log(more) - row[1 + i] - controls[1 + i])
  end
end

-- Each of `drawn` has what it counted for `before` and `after`, in caps.
function bets.settle(id, tolerance, drawn)
  local control, in_test = tonumber(experiment.state.control), require('restarts').counts('harms')
  local rows, since, harms = { [control] = read(id, control) }, { [control] = 0 }, {}
  for _, each in ipairs(drawn) do
    local arm = each.arm
    since[arm] = since[arm] or tonumber(redis.call('HGET', key, 'since:' .. digits(arm)) or 0)
    if each.flags < ticket.RESTRICTED and each.before ~= each.after and in_test(each) and each.time >= since[arm] then
      local row = rows[arm] or read(id, arm)
      local stake = LARGEST * (arm == control and -1 or ticket.odds(each.report) / (1 + tolerance))
      for i = 1, STAKES do
        row[1 + i] = row[1 + i] + log(1 + stake * each.after) - log(1 + stake * each.before)
        stake = stake / 2
      end
      rows[arm] = row
      numbers.tally(harms, arm, 1)
    end
  end
  for arm, count in pairs(harms) do
    if arm ~= control then stake_more(rows[arm], count, rows[control]) end
    write(id, arm, rows[arm])
  end
end

-- The control's harms so far are cancelled out, since they were not met by this arm's.
function bets.restart(ids, arm)
  local control = tonumber(experiment.state.control)
  if arm == control then return end
  redis.call('HSET', key, 'since:' .. digits(arm), digits(require('clock').now))
  for id in pairs(ids) do
    redis.call('HDEL', key, id .. ':' .. digits(arm))
    local row, controls = read(id, arm), read(id, control)
    for i = 1, STAKES do row[1 + i] = -controls[1 + i] end
    write(id, arm, row)
  end
end

return bets
