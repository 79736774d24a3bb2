-- A cohort is the decisions issued in one span of time; they close together. Its hash holds the
-- open decisions of each arm, and a receipt for each lane. A lane is one worker's run of
-- decisions in a cohort, and its bit field holds four bits for each.

local experiment = require('experiment')
local digits = require('numbers').digits

local base, state = experiment.base, experiment.state
local cohorts = {}

function cohorts.at(time) return math.floor(time / state.span) end
function cohorts.closing_time(cohort) return (cohort + 1) * state.span + state.window end
function cohorts.key(cohort) return base .. 'cohort:' .. cohort end
function cohorts.lane_key(cohort, lane) return base .. 'lane:' .. cohort .. ':' .. digits(lane) end

return cohorts
