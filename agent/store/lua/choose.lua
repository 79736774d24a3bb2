-- Issue a group of decisions that a worker has drawn and numbered. The result is their stamp.

local nonce = ARGV[OWN + 1] -- the same in a resend of this call, and in no other
local worker = string.sub(nonce, 1, 6)
local fresh = ARGV[OWN + 2] == '1' -- the worker read the counts after these requests arrived
local turn = ARGV[OWN + 3] -- if set, commit only if nobody has chosen since this turn
local stream = ARGV[OWN + 4] -- a seeded generator's state after the draws
local cohort = tonumber(ARGV[OWN + 5])
local bodies = ARGV[OWN + 6] -- each ticket from its lane on
local claims = ARGV[OWN + 7] -- one for each decision that has a unit
local spare_buckets = ARGV[OWN + 8]

local BODY, LEASE_MS = 20, 500
local count, lane, first = #bodies / BODY, decode(bodies, 1, 4), decode(bodies, 5, 6)
local bits, receipt_field = lane_key(cohort, lane), 'lane:' .. digits(lane)

local receipt = redis.call('HGET', cohort_key(cohort), receipt_field)
if receipt and string.sub(receipt, 1, #nonce) == nonce then
  return done(string.sub(receipt, #nonce + 1), true)
end
if receipt and redis.call('STRLEN', bits) * 2 > first then return { 'lane_taken' } end

local leased = state.lease and tonumber(state.lease_until) > now
if leased and state.lease ~= worker then return { 'wait' } end
if turn ~= '' and turn ~= state.turn then
  -- Claim the next turn, or a worker with a large group would lose to small ones for ever.
  redis.call('HSET', state_key, 'lease', worker, 'lease_until', digits(now + LEASE_MS))
  return stale()
end
if state.revision ~= known_revision or cohort ~= cohort_at(now) then return stale() end
if not (fresh or is_current()) or not claims_hold(claims) then return stale() end

-- `first` is even, so the group starts on a byte. Each half of 17 is OPEN.
local open = string.rep('\17', math.floor(count / 2)) .. string.rep('\16', count % 2)
redis.call('SETRANGE', bits, first / 2, open)
if not receipt then
  expire(bits, closing_time(cohort) + 1000)
  redis.call('ZADD', base .. 'cohorts', cohort, cohort)
  redis.call('HSETNX', state_key, 'next_close', digits(closing_time(cohort)))
end

local kinds, issued, flagged, counts = {}, {}, {}, {}
for at = 0, #bodies - 1, BODY do tally(kinds, decode(bodies, at + 7, at + 8), 1) end
for kind, n in pairs(kinds) do
  tally(issued, kind % ARMS, n)
  tally(flagged, math.floor(kind / ARMS), n)
end
for arm, n in pairs(issued) do
  counts[arm * COUNTS + DECISIONS] = n
  redis.call('HINCRBY', cohort_key(cohort), arm, n)
end
mark_history()
add(base .. 'counts', counts)
record_issued(flagged)
learn_issued(issued, spare_buckets)

local time, position = encode(now, 6), tonumber(state.issued)
local function ticket_at(i)
  return time .. encode(position + i, 4) .. string.sub(bodies, i * BODY + 1, (i + 1) * BODY)
end
remember_units(claims, ticket_at)
log_issued(count, ticket_at)

local stamp = time .. encode(position, 4)
redis.call('HSET', cohort_key(cohort), receipt_field, nonce .. stamp)
if state.idle and not receipt then expire(cohort_key(cohort)) end
state.turn, state.issued = nonce, digits(state.issued + count)
redis.call('HSET', state_key, 'turn', state.turn, 'issued', state.issued)
if state.lease then redis.call('HDEL', state_key, 'lease', 'lease_until') end
if stream ~= '' then redis.call('SET', base .. 'stream', stream) end
keep_alive()
return done(stamp, turn ~= '')
