-- Whether there is an experiment under this name, in a form that these scripts can use.
-- Shared by the experiments of one call.

local experiment = require('experiment')
local now = require('clock').now

local state = experiment.state
local presence = {}

function presence.has_record() return redis.call('STRLEN', experiment.base .. 'record') > 0 end

-- The reply for a script that cannot go on, or nil: {'unknown'}, {'newer'} or {'damaged', why}.
function presence.refusal()
  local format = tonumber(state.format)
  if not format then
    local function has(suffix) return redis.call('TYPE', experiment.base .. suffix).ok ~= 'none' end
    local remains = has('state') or has('record') or has('counts')
      or require('names').is_lasting(require('lifetime').name)
    return remains and { 'damaged', "its key 'state' is missing or unreadable" } or { 'unknown' }
  end
  if format > 1 and format > require('formats').NEWEST then return { 'newer' } end
  if state.expires and (tonumber(state.expires) or math.huge) <= now then
    require('lifetime').remove()
    return { 'unknown' }
  end
end

-- Likewise for a script that needs the name to be free. A damaged experiment still holds its name.
function presence.taken()
  local refusal = presence.refusal()
  if not refusal or refusal[1] == 'damaged' then return { 'exists' } end
  if refusal[1] == 'newer' then return refusal end
end

-- The stored record, or an empty string if the caller already has this revision. Nil if it is lost.
function presence.record(known_revision)
  if state.revision == known_revision then return presence.has_record() and '' or nil end
  return redis.call('GET', experiment.base .. 'record') or nil
end

presence.NO_RECORD = { 'damaged', "its key 'record' is missing" }

-- Like `refusal`, and it spends the call on what has come due, if anything has: {'again'}.
function presence.open()
  local refusal = presence.refusal()
  if refusal then return refusal end
  if state.next_close and tonumber(state.next_close) <= now then
    require('windows').close_due()
    return { 'again' }
  end
  if state.next_free and tonumber(state.next_free) <= now then
    require('units').free_due()
    return { 'again' }
  end
end

return presence
