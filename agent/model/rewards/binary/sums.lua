-- What Redis sums for rewards of 0 or 1, beyond the counts that every experiment has.
-- Shared by the experiments of one call.

local experiment = require('experiment')
local ticket = require('ticket')

local state = experiment.state
local SUCCESSES, FAILURES, SHOWN, WIDTH = 0, 1, 2, 3 -- an arm's fields in `faded`
local binary = { UNSETTLED = '' }

function binary.change(each) return 0, each.outcome == ticket.SUCCESS and 1 or 0 end

function binary.issued(by_arm, spare_buckets)
  if not state.successes_only then return end
  require('delay').issued(by_arm, spare_buckets)
  if not state.half_life then return end
  local faded = {}
  for arm, count in pairs(by_arm) do faded[arm * WIDTH + SHOWN] = count end
  require('fading').add(faded)
end

function binary.tally_faded(faded, arm, outcome, weight)
  local tally = require('numbers').tally
  if outcome ~= ticket.CANCELLED then
    tally(faded, arm * WIDTH + (outcome == ticket.SUCCESS and SUCCESSES or FAILURES), weight)
  elseif state.successes_only then
    tally(faded, arm * WIDTH + SHOWN, -weight)
  end
end

local function fade(settled)
  local fading, faded = require('fading'), {}
  for _, each in ipairs(settled) do
    -- A success must fade in step with the trial that its decision began.
    binary.tally_faded(faded, each.arm, each.outcome, state.successes_only and fading.weight(each.time) or 1)
  end
  fading.add(faded)
end

-- Whether any sum depends on when things happen. Otherwise `settled` has no use for its first list.
function binary.is_timed() return state.successes_only or state.half_life end

function binary.settled(settled, drawn, by_failures)
  if state.successes_only then require('delay').settled(settled) end
  if state.half_life then fade(settled) end
  for _, each in ipairs(drawn) do
    if by_failures or each.outcome == ticket.SUCCESS then return require('verdict').add(drawn, by_failures) end
  end
end

-- How many an arm has in `faded`, by their prefix.
function binary.fields_of_an_arm() return { [''] = WIDTH } end

-- The fields of `faded`, had nothing faded so far.
function binary.lifetime_totals(suffix)
  local counts, totals = require('counts'), {}
  local packed = redis.call('GET', experiment.base .. (suffix or 'counts')) or ''
  for arm = 0, counts.rows(packed) - 1 do
    local function count(column) return counts.at(packed, arm, column) end
    totals[arm * WIDTH + SUCCESSES] = count(counts.SUCCESSES)
    totals[arm * WIDTH + FAILURES] = count(counts.FAILURES)
    totals[arm * WIDTH + SHOWN] = count(counts.DECISIONS) - count(counts.CANCELLED)
  end
  return totals
end

-- A snapshot's `sums`.
function binary.sums()
  return {
    state.half_life and require('fading').sums() or {},
    state.successes_only and require('delay').sums() or {},
  }
end

function binary.kept() return require('verdict').sums() end

return binary
