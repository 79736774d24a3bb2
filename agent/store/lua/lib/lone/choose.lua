-- The part of lone.lua that stands in for choose.lua.
-- Shared by the experiments of one call.

local steps = require('lone/steps')
local clock = require('clock')

local now, call, format, sub = clock.now, redis.call, string.format, string.sub
local DIGITS, POINT_STEP, BODY, DECISIONS = steps.DIGITS, 64, 20, 0

-- A nonce is a worker and the number of its call. If the lane's last call was an earlier one of the
-- same worker, this one is no resend, and its decision's number is free.
local function follows(nonce, receipt)
  local worker, number = struct.unpack('>I6I6', nonce)
  local last_worker, last_number = struct.unpack('>I6I6', receipt)
  return worker == last_worker and number > last_number
end

return function(key, packed)
  local span, window, log_size, most_points, fresh, cohort, nonce, lane, number, seat =
    struct.unpack('<ddddBdc12>I4I2I2', packed, steps.OWN)
  local stored_format, revision, next_close, next_point, position, settled, settled_at, lease, next_free, sealed, spacing =
    unpack(call('HMGET', key, 'format', 'revision', 'next_close', 'next_point', 'issued', 'evidence', 'evidence_at',
      'lease', 'next_free', 'sealed', 'history_spacing'))
  if sealed then return 'unfit' end
  position, settled, settled_at = tonumber(position), tonumber(settled), tonumber(settled_at)
  local is_usual = position and settled and not lease and cohort == math.floor(now / span)
    and (not next_free or tonumber(next_free) > now)
  if not (is_usual and steps.may_serve(packed, stored_format, revision, next_close)) then return 'unusual' end

  local base, cohort_text, seat_text = sub(key, 1, -6), DIGITS[cohort], DIGITS[seat]
  local cohort_key, receipt_field = base .. 'cohort:' .. cohort_text, format('lane:%d', lane)
  local bits = format('%slane:%s:%d', base, cohort_text, lane)
  local receipt, open = unpack(call('HMGET', cohort_key, receipt_field, seat_text))
  if receipt and not follows(nonce, receipt) then return 'unusual' end
  if fresh == 0 and not steps.is_current(packed, settled, settled_at, position) then
    return steps.reply(0, settled, position, base, call('HGET', key, 'turn'))
  end

  local stamp, issued = struct.pack('>I6I4', now, position % 2 ^ 32), position + 1
  open = DIGITS[(open or 0) + 1]
  call('SETRANGE', bits, format('%d', number / 2), '\16')
  if not receipt then
    local closes = (cohort + 1) * span + window
    call('PEXPIREAT', bits, format('%d', clock.for_expiry(closes + 1000)))
    call('ZADD', base .. 'cohorts', cohort_text, cohort_text)
    call('HSETNX', key, 'next_close', format('%d', closes))
  end
  call('HSET', cohort_key, seat_text, open, receipt_field, nonce .. stamp)
  next_point = now >= tonumber(next_point or 0) and steps.mark_history(base, most_points, spacing)
  steps.count(base, seat, DECISIONS)
  call('HSET', key, 'turn', nonce, 'issued', format('%d', issued), steps.if_new(next_point))
  if log_size > 0 and call('RPUSH', base .. 'log', stamp .. sub(packed, -BODY) .. '\1') > log_size then
    call('LTRIM', base .. 'log', format('%d', -log_size), '-1')
  end
  if issued % POINT_STEP == 0 then
    steps.reopen()
    require('recent').issued(issued / POINT_STEP - 1, issued / POINT_STEP, 1)
  end
  if not steps.is_busy(settled_at) then steps.mark_agenda(base) end
  return steps.reply(1, settled, issued, not steps.is_current(packed, settled, settled_at, issued) and base, nonce)
end
