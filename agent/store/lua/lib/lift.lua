-- The counts behind the lift: a row for the policy's decisions, and one for the holdout's.
-- Shared by the experiments of one call.

local commands = require('commands')
local counts = require('counts')
local experiment = require('experiment')
local restarts = require('restarts')
local ticket = require('ticket')
local tally = require('numbers').tally

local COMPARED, HOLDOUT = ticket.COMPARED, ticket.HOLDOUT
local lift = {}

-- The row that a decision with these flags counts in, if any.
local function row_of(flags)
  if flags % 2 == COMPARED then return flags % 4 >= HOLDOUT and 1 or 0 end
end

function lift.issued(by_flags)
  local amounts = {}
  for flags, count in pairs(by_flags) do
    local row = row_of(flags)
    if row then tally(amounts, row * counts.WIDTH + counts.DECISIONS, count) end
  end
  commands.add(experiment.base .. 'lift', amounts)
end

-- Gives the row that a settled decision counts in, if any.
function lift.rows()
  local counted = restarts.counts('lift')
  return function(each) return counted(each) and row_of(each.flags) end
end

function lift.settled(settled)
  local amounts, row_for = {}, lift.rows()
  for _, each in ipairs(settled) do
    local row = row_for(each)
    if row then counts.tally(amounts, row, each) end
  end
  commands.add(experiment.base .. 'lift', amounts)
end

-- Call with each save. The state has `lift_holdout` once there has been a holdout.
function lift.change(holdout, control)
  local last = experiment.state.lift_holdout
  if (holdout and holdout ~= last) or (last and control ~= experiment.state.control) then
    restarts.begin('lift', 'lift')
    experiment.set('lift_holdout', holdout or last)
  end
end

return lift
