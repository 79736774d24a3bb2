-- A unit's tickets, oldest first, under a keyed hash of its id. Units are gathered in
-- generations, a hash each, so that whole generations can be freed at once.
-- A claim is a unit's hash (12 bytes), the stamp of its latest ticket as the worker saw it (10),
-- and the index of a new decision for it (2).

local cohorts = require('cohorts')
local commands = require('commands')
local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')
local now = require('clock').now

local base, state, set, digits = experiment.base, experiment.state, experiment.set, numbers.digits
local DIGEST, CLAIM, TICKET, STAMP = 12, 24, ticket.SIZE, ticket.STAMP
local MOST_TICKETS = math.max(32, 8 * (tonumber(state.positions) or 0))
local units = { DIGEST = DIGEST }

local function generation_key(generation) return base .. 'units:' .. generation end

-- A unit is needed while it is sticky, and while it can be observed.
local function life() return math.max(state.sticky, state.window + state.span) end

-- Each generation, with the time of its last write.
local function generations(under)
  return commands.as_map(commands.lenient('ZRANGE', under .. 'units', 0, -1, 'WITHSCORES'))
end

-- For `lifetime.keys`.
function units.list_keys(under, found)
  for generation, written in pairs(generations(under)) do
    found['units:' .. generation] = function() return written + life() + 1000 end
  end
end

-- The tickets of the unit whose hash starts each `width` bytes.
function units.tickets(packed, width)
  local digests, tickets = {}, {}
  for i = 1, #packed / width do
    digests[i], tickets[i] = string.sub(packed, (i - 1) * width + 1, (i - 1) * width + DIGEST), ''
  end
  if not digests[1] then return tickets end
  for _, generation in ipairs(redis.call('ZRANGE', base .. 'units', 0, -1)) do
    local held = redis.call('HMGET', generation_key(generation), unpack(digests))
    for i = 1, #digests do tickets[i] = tickets[i] .. (held[i] or '') end
  end
  return tickets
end

-- Each claimed unit's tickets, or false if one has a newer decision than the worker saw.
function units.claims_hold(claims)
  local held = units.tickets(claims, CLAIM)
  for i, tickets in ipairs(held) do
    local at = (i - 1) * CLAIM + DIGEST
    local latest = string.sub(string.sub(tickets, -TICKET), 1, STAMP)
    if tickets == '' then latest = string.rep('\0', STAMP) end
    if latest ~= string.sub(claims, at + 1, at + STAMP) then return false end
  end
  return held
end

-- Drop the oldest ticket that has no reward: those that have one expose a resent reward.
local function without_one(tickets)
  local drop, listed = nil, state.positions and require('lists').latest(tickets) or {}
  for at = 0, #tickets - TICKET, TICKET do
    local outcome = not listed[at] and cohorts.outcome(string.sub(tickets, at + 1, at + TICKET))
    drop = drop or outcome and at or nil
    if outcome and outcome ~= ticket.SUCCESS and outcome ~= ticket.FAILURE then
      drop = at
      break
    end
  end
  return string.sub(tickets, 1, drop) .. string.sub(tickets, drop + TICKET + 1)
end

-- `held` is what `claims_hold` gave.
function units.remember(claims, held, ticket_at)
  if now - (state.generation or 0) > life() / 4 then set('generation', digits(now)) end
  local key, latest = generation_key(state.generation), {}
  -- An event that is sent by a decision's id belongs to its unit, so then every decision names one.
  -- Where events are the rule, the id itself does.
  local has_events = not require('rewards').TAKES_MANY_EVENTS
    and (state.guardrails or state.positions or redis.call('ZCARD', base .. 'events') > 0)
  for at = 0, #claims - CLAIM, CLAIM do
    local digest = string.sub(claims, at + 1, at + DIGEST)
    local tickets = redis.call('HGET', key, digest) or ''
    if #tickets >= MOST_TICKETS * TICKET then tickets = without_one(tickets) end
    local new = ticket_at(numbers.u16(claims, at + 23))
    redis.call('HSET', key, digest, tickets .. new)
    local old = latest[digest] or string.sub(held[at / CLAIM + 1], -TICKET)
    -- A unit with a list is not moved from one of its decisions to the next.
    if old ~= '' or has_events then require('owners').link(digest, state.positions and '' or old, new) end
    latest[digest] = new
  end
  redis.call('ZADD', base .. 'units', digits(now), state.generation)
  experiment.expire(key, now + life() + 1000)
  if not state.next_free then set('next_free', digits(now + life())) end
end

function units.free_due()
  local next_free
  for generation, written in pairs(generations(base)) do
    local ends = written + life()
    if ends <= now then
      redis.call('UNLINK', generation_key(generation))
      redis.call('ZREM', base .. 'units', generation)
    else
      next_free = math.min(next_free or ends, ends)
    end
  end
  set('next_free', next_free and digits(next_free))
end

return units
