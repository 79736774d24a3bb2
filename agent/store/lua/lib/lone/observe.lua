-- The part of lone.lua that stands in for observe.lua.
-- Shared by the experiments of one call.

local steps = require('lone/steps')
local now = require('clock').now

local call, format, sub = redis.call, string.format, string.sub
local POINT_STEP, SILENCE_MS, LEAST_UPLOAD, REPORT, STAMP = 32, 60000, 10, 31, 10
local DIGITS, OPEN, SUCCESS, COLUMN_OF = steps.DIGITS, 1, 3, { nil, 2, 1, 4 } -- by outcome
local FIELDS = {
  'format', 'revision', 'next_close', 'next_point', 'issued', 'evidence', 'evidence_at', 'turn', 'verdict_since',
  'next_free', 'lift_holdout', 'sealed', 'history_spacing', 'incarnation', 'verdict_position',
}
local USUAL_FIELDS = #FIELDS - 2 -- the last two only name the stage of `failures`, as in verdict.lua

return function(key, packed)
  local span, window, log_size, most_points, by_failures, time, position, lane, number, kind, weight, _, outcome =
    struct.unpack('<ddddB>I6I4I4I2I2fdB', packed, steps.OWN)
  local stored_format, revision, next_close, next_point, issued, settled, settled_at, turn, since, next_free, lift, sealed,
    spacing, incarnation, stage_position =
    unpack(call('HMGET', key, unpack(FIELDS, 1, by_failures == 1 and #FIELDS or USUAL_FIELDS)))
  if lift or sealed then return 'unfit' end
  issued, settled, settled_at = tonumber(issued), tonumber(settled), tonumber(settled_at)
  local stage_began, cohort = tonumber(since), math.floor(time / span)
  local is_usual = issued and settled and stage_began and time > stage_began and issued <= 2 ^ 32
    and (cohort + 1) * span + window > now and (not next_free or tonumber(next_free) > now)
    and (issued - settled < LEAST_UPLOAD or now - (settled_at or stage_began) < SILENCE_MS)
  if not (is_usual and steps.may_serve(packed, stored_format, revision, next_close)) then return 'unusual' end

  local seat = kind % 8192
  local base, cohort_text, seat_text, report = sub(key, 1, -6), DIGITS[cohort], DIGITS[seat], sub(packed, -REPORT)
  -- Two decisions share a byte, and the even one has its high half.
  local bits, at, scale = format('%slane:%s:%d', base, cohort_text, lane), format('%d', number / 2), number % 2 == 0 and 16 or 1
  local pair = string.byte(call('GETRANGE', bits, at, at)) or 0
  if math.floor(pair / scale) % 16 ~= OPEN then return 'unusual' end
  -- A decision with an owner's entry may be tied to its unit's other decisions.
  if next_free and call('HGET', base .. 'owners:' .. cohort_text, sub(report, 1, STAMP)) then return 'unusual' end

  call('SETRANGE', bits, at, string.char(pair + (outcome - OPEN) * scale))
  call('HINCRBY', base .. 'cohort:' .. cohort_text, seat_text, '-1')
  next_point = now >= tonumber(next_point or 0) and steps.mark_history(base, most_points, spacing)
  steps.count(base, seat, COLUMN_OF[outcome])
  if by_failures == 1 and call('HGET', base .. 'failures', 'stage') ~= incarnation .. since .. ' ' .. (stage_position or 0) then
    steps.reopen()
    require('verdict').add({ (require('ticket').settled(report)) }, true)
  elseif by_failures == 1 or outcome == SUCCESS then
    local is_won, exact = outcome == SUCCESS, format('%.17g', weight)
    if is_won then call('HINCRBYFLOAT', base .. 'weights', seat_text, exact) end
    if by_failures == 1 then call('HINCRBYFLOAT', base .. 'failures', DIGITS[2 * seat + (is_won and 0 or 1)], exact) end
  end
  local back = issued - position
  if back >= 1 and back <= log_size and redis.pcall('LSET', base .. 'log', format('%d', -back), report).err then
    call('LLEN', base .. 'log') -- the log was shorter once, unless this fails too
  end
  settled = settled + 1
  call('HSET', key, 'evidence', format('%d', settled), 'evidence_at', steps.now_text, steps.if_new(next_point))
  if settled % POINT_STEP == 0 then
    steps.reopen()
    require('recent').settled(settled / POINT_STEP - 1, settled / POINT_STEP, { { time = time } })
  end
  local is_busy = steps.is_busy(settled_at)
  if not is_busy then steps.mark_agenda(base) end
  return steps.reply(1, settled, issued, not steps.is_current(packed, settled, now, issued) and base, turn, is_busy)
end
