-- Whether a key has been lost without which money would be miscounted. Each function gives the cause,
-- or nil. A write would hide the loss, so an observe asks first. `under` is the experiment's base, or
-- where a restore is staged.

local counts = require('counts')
local digits = require('numbers').digits
local now = require('clock').now

local losses = {}

local function has(key) return redis.call('TYPE', key).ok ~= 'none' end
local function packed(key) return redis.call('GET', key) or '' end
local function missing(suffix) return "its key '" .. suffix .. "' is missing" end

local function of_sums(under, state)
  local function lacks(sums, counted)
    return not has(under .. sums) and counts.total(packed(under .. counted), counts.SUCCESSES) > 0
  end
  if lacks('amounts', 'counts') then return missing('amounts') end
  if state.lift_holdout and lacks('lift_amounts', 'lift') then return missing('lift_amounts') end
  local is_summed = state.moments_position and state.moments_position == state.verdict_position
  if is_summed and not has(under .. 'moments') then return missing('moments') end
end

-- Without the two stretches that events.lua reads, a resent order would count again. A backup takes
-- only those that are listed.
local function of_events(under, state)
  local latest = math.floor(now / (state.window + state.span))
  for stretch = latest - 1, latest do
    local suffix = 'events:' .. digits(stretch)
    local is_listed = redis.call('ZRANGEBYSCORE', under .. 'events', digits(stretch), digits(stretch))[1]
    if has(under .. suffix) == not is_listed then return missing(is_listed and suffix or 'events') end
  end
end

function losses.before_writing()
  local experiment = require('experiment')
  return of_sums(experiment.base, experiment.state) or of_events(experiment.base, experiment.state)
end

function losses.of_totals(under, cohort)
  local written = tonumber(redis.call('HGET', under .. 'cohort:' .. cohort, 'totals') or 0)
  if redis.call('HLEN', under .. 'totals:' .. cohort) < written then return missing('totals:' .. cohort) end
end

function losses.any(under, state)
  local loss = of_sums(under, state) or of_events(under, state)
  local oldest_open = digits(math.floor((now - state.window) / state.span))
  for _, cohort in ipairs(redis.call('ZRANGEBYSCORE', under .. 'cohorts', oldest_open, '+inf')) do
    loss = loss or losses.of_totals(under, cohort)
  end
  if loss then return loss end
  if redis.call('HLEN', under .. 'past_amounts') < redis.call('HLEN', under .. 'history') then
    return missing('past_amounts')
  end
  for sums, counted in pairs({ amounts = 'counts', lift_amounts = 'lift' }) do
    if not require('rewards/amount/totals').fit(packed(under .. sums), packed(under .. counted)) then
      return "its key '" .. sums .. "' does not fit the successes"
    end
  end
end

return losses
