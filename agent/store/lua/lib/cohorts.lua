-- A cohort is the decisions issued in one span of time; they close together. Its hash holds the
-- open decisions of each seat, and a receipt for each lane. A lane is one worker's run of
-- decisions in a cohort, and its bit field holds four bits for each.
-- Shared by the experiments of one call.

local experiment = require('experiment')
local digits = require('numbers').digits
local ticket = require('ticket')
local now = require('clock').now

local state = experiment.state
local cohorts = {}

function cohorts.at(time) return math.floor(time / state.span) end
function cohorts.closing_time(cohort) return (cohort + 1) * state.span + state.window end
function cohorts.key(cohort) return experiment.base .. 'cohort:' .. digits(cohort) end
function cohorts.contexts_key(cohort) return experiment.base .. 'contexts:' .. digits(cohort) end
function cohorts.lane_key(cohort, lane) return experiment.base .. 'lane:' .. digits(cohort) .. ':' .. digits(lane) end

-- One decision's, as it is stored. lib/outcomes.lua is for a group that changes them.
function cohorts.outcome(held)
  local cohort, number = cohorts.at(ticket.time(held)), ticket.number(held)
  if cohorts.closing_time(cohort) <= now then return ticket.CLOSED end
  local key, at = cohorts.lane_key(cohort, ticket.lane(held)), digits(math.floor(number / 2))
  local byte = string.byte(redis.call('GETRANGE', key, at, at)) or ticket.NEVER_ISSUED
  return number % 2 == 0 and math.floor(byte / 16) or byte % 16
end

return cohorts
