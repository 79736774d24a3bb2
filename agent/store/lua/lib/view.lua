-- A worker decides from its view of the experiment, and sends a guard that says how old that is.
-- Its scripts answer {status, now, result, snapshot}; the snapshot comes when the view is too old.

local experiment = require('experiment')
local presence = require('presence')
local now = require('clock').now

local known_revision = ARGV[1]
local known_settled, most_settled, reuse_until = tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
local read_at, most_issued = tonumber(ARGV[5]), tonumber(ARGV[6])

local base, state = experiment.base, experiment.state
local view = { OWN = 7 } -- where a script's own arguments start

function view.has_settings() return state.revision == known_revision end

-- The worker must first remove any arm that has expired.
function view.may_serve()
  return state.revision == known_revision and not (state.next_expiry and tonumber(state.next_expiry) <= now)
end

-- The state stores the number of settled decisions as `evidence`.
function view.is_current()
  local settled, recent = tonumber(state.evidence), now <= tonumber(reuse_until)
  if state.revision ~= known_revision then return false end
  -- Under these settings, time and silence are evidence too.
  if (state.half_life or state.successes_only) and not recent then return false end
  if tonumber(state.issued) > most_issued then return false end
  -- After a rollback the count can climb back to the same number, with other rewards.
  if settled == known_settled then return tonumber(state.evidence_at or 0) <= read_at end
  return settled > known_settled and settled <= most_settled and recent
end

function view.with_snapshot(status, result)
  local record = presence.record(known_revision)
  if not record then return presence.NO_RECORD end
  -- The sums and joins fail on a lost field, where a nil would cut the reply short.
  return { status, now, result, {
    state.revision .. '',
    record,
    redis.call('GET', base .. 'counts') or '',
    state.evidence + 0,
    state.turn .. '',
    redis.call('GET', base .. 'stream') or '',
    state.issued + 0,
    require('rewards').sums(),
    state.roster and require('departed').counts(),
  } }
end

function view.stale() return view.with_snapshot('stale', '') end

function view.done(result)
  return view.is_current() and { 'ok', now, result } or view.with_snapshot('ok', result)
end

return view
