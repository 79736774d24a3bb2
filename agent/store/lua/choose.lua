-- Issue a group of decisions that a worker has drawn and numbered. The result is their stamp.
-- lib/lone/ repeats the usual case of this script and of its modules, and a test holds the two together.

local cohorts = require('cohorts')
local counts = require('counts')
local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')
local view = require('view')
local now = require('clock').now

local nonce, -- the same in a resend of this call, and in no other
  fresh, -- 1 if the worker read the counts after these requests arrived
  turn, -- if set, commit only if nobody has chosen since this turn
  stream, -- a seeded generator's state after the draws
  cohort,
  bodies, -- each ticket from its lane on
  claims, -- one for each decision that has a unit
  unit_ids, -- with `log_units`, one for each claim
  spare_buckets,
  limited, -- with a control, how many of them `eligible` kept from some arm
  contexts, -- in an experiment with context, a line for each decision
  is_behind = unpack(ARGV, view.OWN) -- and 1 if they were drawn from a model that was too old

local base, state, state_key = experiment.base, experiment.state, experiment.state_key
local u16, u32, digits, encode, tally = numbers.u16, numbers.u32, numbers.digits, numbers.encode, numbers.tally
local BODY, LEASE_MS, POINT_STEP, ARMS = 20, 500, 64, ticket.ARMS

local refusal = require('presence').open()
if refusal then return refusal end

local count, lane, first = #bodies / BODY, u32(bodies, 1), u16(bodies, 5)
local cohort_key, bits = cohorts.key(cohort), cohorts.lane_key(cohort, lane)
local worker, receipt_field = string.sub(nonce, 1, 6), 'lane:' .. digits(lane)

local receipt = redis.call('HGET', cohort_key, receipt_field)
if receipt and string.sub(receipt, 1, #nonce) == nonce then
  return view.with_snapshot('ok', string.sub(receipt, #nonce + 1))
end
if receipt and redis.call('STRLEN', bits) * 2 > first then return { 'lane_taken' } end

-- Before the turn, since a unit that has a decision needs none.
local held = claims == '' or require('units').claims_hold(claims)
if not held then return view.stale() end

local leased = state.lease and tonumber(state.lease_until) > now
if leased and state.lease ~= worker then return { 'wait' } end
if turn ~= '' and turn ~= state.turn then
  -- Claim the next turn, or a worker with a large group would lose to small ones for ever.
  redis.call('HSET', state_key, 'lease', worker, 'lease_until', digits(now + LEASE_MS))
  return view.stale()
end
if not view.may_serve() or tonumber(cohort) ~= cohorts.at(now) then return view.stale() end
if fresh ~= '1' and not view.is_current() then return view.stale() end

-- `first` is even, so the group starts on a byte. Each half of 17 is OPEN.
local open = string.rep('\17', math.floor(count / 2)) .. string.rep('\16', count % 2)
redis.call('SETRANGE', bits, digits(first / 2), open)
if not receipt then
  experiment.expire(bits, cohorts.closing_time(cohort) + 1000)
  redis.call('ZADD', base .. 'cohorts', cohort, cohort)
  redis.call('HSETNX', state_key, 'next_close', digits(cohorts.closing_time(cohort)))
end

local kinds, by_seat, by_arm, by_flags, added, restricted = {}, {}, {}, {}, {}, 0
for at = 0, #bodies - 1, BODY do tally(kinds, u16(bodies, at + 7), 1) end
for kind, n in pairs(kinds) do
  tally(by_seat, kind % ARMS, n)
  tally(by_flags, math.floor(kind / ARMS), n)
  if kind >= ticket.RESTRICTED * ARMS then restricted = restricted + n end
end
for seat, n in pairs(by_seat) do
  local arm = state.roster and require('roster').row(seat) or seat
  by_arm[arm], added[arm * counts.WIDTH + counts.DECISIONS] = n, n
  redis.call('HINCRBY', cohort_key, digits(seat), digits(n))
end
if now >= tonumber(state.next_point or 0) then require('history').mark() end
require('commands').add(base .. 'counts', added)
if state.holdout then require('lift').issued(by_flags) end
require('rewards').issued(by_arm, spare_buckets, bodies)

local time, position = encode(now, 6), tonumber(state.issued)
local stamp = time .. encode(position, 4)
redis.call('HSET', cohort_key, receipt_field, nonce .. stamp)
if state.idle and not receipt then experiment.expire(cohort_key) end
state.turn, state.issued = nonce, digits(position + count)
redis.call('HSET', state_key, 'turn', state.turn, 'issued', state.issued)
if state.lease then redis.call('HDEL', state_key, 'lease', 'lease_until') end
if stream ~= '' then redis.call('SET', base .. 'stream', stream) end

local function ticket_at(i, suffix)
  return time .. encode(position + i, 4) .. string.sub(bodies, i * BODY + 1, (i + 1) * BODY) .. (suffix or '')
end
if claims ~= '' then require('units').remember(claims, held, ticket_at) end
local rows = contexts and require('context/contexts').issued(contexts, cohort, ticket_at)
if state.log_size then
  rows = rows or require('log').rows(count, ticket_at)
  if claims ~= '' and (state.log_units or contexts) then require('labels').issued(rows, claims, unit_ids) end
  require('log').issued(rows)
end
if is_behind == '1' then require('recent').sign('behind', count, count) end
if restricted > 0 then require('recent').sign('restricted', restricted, count) end
if limited ~= '0' then require('recent').sign('limited', tonumber(limited), count) end
local before, after = math.floor(position / POINT_STEP), math.floor((position + count) / POINT_STEP)
if after > before then require('recent').issued(before, after, count) end
require('agenda').mark()
if state.idle then require('lifetime').keep_alive() end
return turn ~= '' and view.with_snapshot('ok', stamp) or view.done(stamp)
