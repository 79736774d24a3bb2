-- What a lone choose and a lone observe both do. The worker has said what the settings are, so they read
-- only the fields of the state that traffic changes.
-- Shared by the experiments of one call.

local NEWEST = require('formats').NEWEST
local now = require('clock').now

local call, format = redis.call, string.format
local LIFE_MS, CALM_MS, COUNTS_WIDTH = 2592000000, 1000, 5
local now_text, due_text, second = format('%d', now), format('%d', now + CALM_MS), math.floor(now / 1000)
-- In the call's argument, the guard's revision and its limits start at these bytes, and then come its OWN.
local REVISION, LIMITS = 2, 18
local steps = { OWN = 58, now_text = now_text }

-- The digits of numbers that many experiments share, such as seats. Making a string is dear.
steps.DIGITS = setmetatable({}, { __index = function(known, number)
  known[number] = format('%d', number)
  return known[number]
end })

-- Rare work is left to the other scripts' modules. They need the whole state, as it is now, so
-- none of them may be required before this is called.
local has_opened = false
function steps.reopen()
  local experiment = require('experiment') -- which reads the state when it is made
  if has_opened then experiment.open() end
  has_opened = true
end

-- Whether the worker knows the settings, this agent knows the format, and no cohort is due to close.
function steps.may_serve(packed, stored_format, revision, next_close)
  return revision == string.sub(packed, REVISION, LIMITS - 1) and (tonumber(stored_format) or math.huge) <= NEWEST
    and (not next_close or (tonumber(next_close) or 0) > now)
end

-- Whether it has had a reward in this second of the clock. If so it is on the agenda, where release.lua
-- leaves it, and its record need not be looked for again.
function steps.is_busy(settled_at) return math.floor((settled_at or 0) / 1000) == second end

-- As `view.is_current`.
function steps.is_current(packed, settled, settled_at, issued)
  local known, most_settled, reuse_until, read_at, most_issued = struct.unpack('<ddddd', packed, LIMITS)
  if settled == known then return issued <= most_issued and (settled_at or 0) <= read_at end
  return settled > known and settled <= most_settled and now <= reuse_until and issued <= most_issued
end

-- One string, since Redis is slow to turn tables into a reply. With a `base`, it holds a snapshot.
function steps.reply(is_done, settled, issued, base, turn, is_busy)
  if not base then return struct.pack('<Bi8i8i8', is_done, now, settled, issued) end
  if not is_busy and call('STRLEN', base .. 'record') == 0 then
    steps.reopen()
    return require('presence').NO_RECORD
  end
  return struct.pack('<Bi8i8i8Bc0c0', is_done, now, settled, issued, #turn, turn, call('GET', base .. 'counts') or '')
end

-- As `history.mark`, which is left to thin the points. The caller stores the result as `next_point`.
function steps.mark_history(base, most_points, spacing)
  local key = base .. 'history'
  if call('HLEN', key) >= most_points then
    steps.reopen()
    require('history').mark()
    return require('experiment').state.next_point
  end
  call('HSETNX', key, now_text, call('GET', base .. 'counts') or '')
  spacing = tonumber(spacing or 1000)
  return format('%d', now - now % spacing + spacing)
end

-- As the last arguments of an HSET.
function steps.if_new(next_point)
  if next_point then return 'next_point', next_point end
end

-- Add one to a column of `counts`.
function steps.count(base, seat, column)
  call('BITFIELD', base .. 'counts', 'INCRBY', 'i64', steps.DIGITS[64 * (seat * COUNTS_WIDTH + column)], '1')
end

-- As `agenda.mark`.
function steps.mark_agenda(base)
  local ends = string.find(base, '}', 1, true) + 1
  local key = string.sub(base, 1, ends) .. 'due'
  if call('ZADD', key, 'NX', due_text, string.sub(base, ends + 1, -2)) == 1 and call('PTTL', key) < LIFE_MS then
    call('PEXPIRE', key, format('%d', LIFE_MS))
  end
end

return steps
