-- A worker decides from its view of the experiment, and sends a guard that says how old that is.
-- Its scripts answer {status, now, result, snapshot}; the snapshot comes when the view is too old.
-- Shared by the experiments of one call.

local experiment = require('experiment')
local presence = require('presence')
local now = require('clock').now

local REVISION, SETTLED, MOST_SETTLED, REUSE_UNTIL, READ_AT, MOST_ISSUED = 1, 2, 3, 4, 5, 6 -- in ARGV
local state = experiment.state
local view = { OWN = 7 } -- where a script's own arguments start

function view.has_settings() return state.revision == ARGV[REVISION] end

-- The worker must first remove any arm that has expired.
function view.may_serve()
  return state.revision == ARGV[REVISION] and not (state.next_expiry and tonumber(state.next_expiry) <= now)
end

-- The state stores the number of settled decisions as `evidence`.
function view.is_current()
  if state.revision ~= ARGV[REVISION] then return false end
  -- Under these settings, time and silence are evidence too.
  if (state.half_life or state.successes_only) and now > tonumber(ARGV[REUSE_UNTIL]) then return false end
  local settled, known = tonumber(state.evidence), tonumber(ARGV[SETTLED])
  if settled == known then
    -- After a rollback the count can climb back to the same number, with other rewards.
    if tonumber(state.evidence_at or 0) > tonumber(ARGV[READ_AT]) then return false end
  elseif settled < known or settled > tonumber(ARGV[MOST_SETTLED]) or now > tonumber(ARGV[REUSE_UNTIL]) then
    return false
  end
  return tonumber(state.issued) <= tonumber(ARGV[MOST_ISSUED])
end

function view.with_snapshot(status, result)
  local record = presence.record(ARGV[REVISION])
  if not record then return presence.NO_RECORD end
  -- The sums and joins fail on a lost field, where a nil would cut the reply short.
  return { status, now, result, {
    state.revision .. '',
    record,
    redis.call('GET', experiment.base .. 'counts') or '',
    state.evidence + 0,
    state.turn .. '',
    redis.call('GET', experiment.base .. 'stream') or '',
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
