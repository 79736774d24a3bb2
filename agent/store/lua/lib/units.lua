-- A unit's tickets, oldest first, under a keyed hash of its id. Units are gathered in
-- generations, a hash each, so that whole generations can be freed at once.
-- A claim is a unit's hash (12 bytes), the stamp of its latest ticket as the worker saw it (10),
-- and the index of a new decision for it (2).

local DIGEST, STAMP, CLAIM, MOST_TICKETS = 12, 10, 24, 32

local function generation_key(generation) return base .. 'units:' .. generation end

-- A unit is needed while it is sticky, and while it can be observed.
local function unit_life() return math.max(state.sticky, state.window + state.span) end

-- Each generation, with the time of its last write.
local function generations()
  return pairs_of(redis.call('ZRANGE', base .. 'units', 0, -1, 'WITHSCORES'))
end

-- The tickets of the unit whose hash starts each `width` bytes.
local function tickets_of(packed, width)
  local digests, tickets = {}, {}
  for i = 1, #packed / width do
    digests[i], tickets[i] = string.sub(packed, (i - 1) * width + 1, (i - 1) * width + DIGEST), ''
  end
  for _, generation in ipairs(redis.call('ZRANGE', base .. 'units', 0, -1)) do
    local held = redis.call('HMGET', generation_key(generation), unpack(digests))
    for i = 1, #digests do tickets[i] = tickets[i] .. (held[i] or '') end
  end
  return tickets
end

local function claims_hold(claims)
  if claims == '' then return true end
  for i, tickets in ipairs(tickets_of(claims, CLAIM)) do
    local at = (i - 1) * CLAIM + DIGEST
    local latest = string.sub(string.sub(tickets, -TICKET), 1, STAMP)
    if tickets == '' then latest = string.rep('\0', STAMP) end
    if latest ~= string.sub(claims, at + 1, at + STAMP) then return false end
  end
  return true
end

-- Drop the oldest ticket that has no reward: those that have one expose a resent reward.
local function without_one(tickets)
  local drop = 0
  for at = 0, #tickets - TICKET, TICKET do
    local outcome = outcome_of(string.sub(tickets, at + 1, at + TICKET))
    if outcome ~= SUCCESS and outcome ~= FAILURE then
      drop = at
      break
    end
  end
  return string.sub(tickets, 1, drop) .. string.sub(tickets, drop + TICKET + 1)
end

local function remember_units(claims, ticket_at)
  if claims == '' then return end
  if now - (state.generation or 0) > unit_life() / 4 then set('generation', digits(now)) end
  local key = generation_key(state.generation)
  for at = 0, #claims - CLAIM, CLAIM do
    local digest = string.sub(claims, at + 1, at + DIGEST)
    local tickets = redis.call('HGET', key, digest) or ''
    if #tickets >= MOST_TICKETS * TICKET then tickets = without_one(tickets) end
    redis.call('HSET', key, digest, tickets .. ticket_at(decode(claims, at + 23, at + 24)))
  end
  redis.call('ZADD', base .. 'units', digits(now), state.generation)
  expire(key, now + unit_life() + 1000)
  if not state.next_free then set('next_free', digits(now + unit_life())) end
end

local function free_units()
  local next_free
  for generation, written in pairs(generations()) do
    local ends = written + unit_life()
    if ends <= now then
      redis.call('UNLINK', generation_key(generation))
      redis.call('ZREM', base .. 'units', generation)
    else
      next_free = math.min(next_free or ends, ends)
    end
  end
  set('next_free', next_free and digits(next_free))
end
