-- The four bits of each decision in a group of observes. Such decisions are mostly neighbours in their
-- lanes, so a lane is read a block at a time, changed here, and written back by `outcomes.write`.

local cohorts = require('cohorts')
local digits = require('numbers').digits
local ticket = require('ticket')
local now = require('clock').now

local BLOCK, LANE = 32, 65536 -- decisions
local OPEN, CLOSED, span = ticket.OPEN, ticket.CLOSED, tonumber(require('experiment').state.span)
local met, changed = {}, {} -- cohorts by their number, and a list of blocks
local outcomes = {}

local function meet(number)
  met[number] = { number = number, is_closed = cohorts.closing_time(number) <= now, blocks = {}, by_seat = {} }
  return met[number]
end

-- Its bytes, which stop where the lane does.
local function read(cohort, lane, first)
  local key, at = cohorts.lane_key(cohort.number, lane), digits(first / 2)
  local bytes = redis.call('GETRANGE', key, at, digits((first + BLOCK) / 2 - 1))
  local block = { key = key, at = at, by_seat = cohort.by_seat, is_changed = false, string.byte(bytes, 1, -1) }
  cohort.blocks[lane * LANE + first] = block
  return block
end

-- A decision's outcome, and the block that has it. Two decisions share a byte, the even one its high half.
function outcomes.find(time, lane, number)
  local index = (time - time % span) / span
  local cohort = met[index] or meet(index)
  if cohort.is_closed then return CLOSED end
  local place, is_odd = number % BLOCK, number % 2
  local block = cohort.blocks[lane * LANE + number - place] or read(cohort, lane, number - place)
  local pair = block[(place - is_odd) / 2 + 1] or ticket.NEVER_ISSUED
  return is_odd == 1 and pair % 16 or (pair - pair % 16) / 16, block
end

-- `each` is the decision as `ticket.settled` gives it, with its new outcome.
function outcomes.change(block, number, each, was)
  local is_odd = number % 2
  local at = (number % BLOCK - is_odd) / 2 + 1
  block[at] = block[at] + (each.outcome - was) * (is_odd == 1 and 1 or 16)
  if was == OPEN and each.arm then block.by_seat[each.seat] = (block.by_seat[each.seat] or 0) - 1 end
  if not block.is_changed then block.is_changed, changed[#changed + 1] = true, block end
end

function outcomes.write()
  for _, block in ipairs(changed) do redis.call('SETRANGE', block.key, block.at, string.char(unpack(block))) end
  for number, cohort in pairs(met) do
    local key = cohorts.key(number)
    for seat, n in pairs(cohort.by_seat) do redis.call('HINCRBY', key, digits(seat), digits(n)) end
  end
end

return outcomes
