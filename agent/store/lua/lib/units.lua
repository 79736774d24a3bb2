-- A unit's tickets, oldest first, under a keyed hash of its id. Units are gathered in
-- generations, a hash each, so that whole generations can be freed at once.
-- A claim is a unit's hash (12 bytes), the stamp of its latest ticket as the worker saw it (10),
-- and the index of a new decision for it (2).
-- Shared by the experiments of one call.

local commands = require('commands')
local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')
local now = require('clock').now

local state, set, digits = experiment.state, experiment.set, numbers.digits
local DIGEST, CLAIM, TICKET, STAMP = 12, 24, ticket.SIZE, ticket.STAMP
local units = { DIGEST = DIGEST }

local function generation_key(generation) return experiment.base .. 'units:' .. generation end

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
  for _, generation in ipairs(redis.call('ZRANGE', experiment.base .. 'units', 0, -1)) do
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

-- The key that is written to now. Call `written` afterwards.
function units.newest()
  if now - (state.generation or 0) > life() / 4 then set('generation', digits(now)) end
  return generation_key(state.generation)
end

local function with_one_more(tickets, new)
  local most = math.max(32, 8 * (tonumber(state.positions) or 0))
  return (#tickets >= most * TICKET and require('holdings').without_one(tickets) or tickets) .. new
end

function units.append(key, digest, new)
  redis.call('HSET', key, digest, with_one_more(redis.call('HGET', key, digest) or '', new))
end

function units.written(key)
  redis.call('ZADD', experiment.base .. 'units', digits(now), state.generation)
  experiment.expire(key, now + life() + 1000)
  if not state.next_free then set('next_free', digits(now + life())) end
end

function units.forget(digest)
  for generation in pairs(generations(experiment.base)) do redis.call('HDEL', generation_key(generation), digest) end
end

-- `held` is what `claims_hold` gave.
function units.remember(claims, held, ticket_at)
  local key, kept, firsts = units.newest(), {}, {}
  -- An event that is sent by a decision's id belongs to its unit, so then every decision names one.
  -- Where events are the rule, the id itself does.
  local has_events = not require('rewards').TAKES_MANY_EVENTS
    and (state.guardrails or state.positions or redis.call('ZCARD', experiment.base .. 'events') > 0)
  for i, before in ipairs(held) do
    local digest = string.sub(claims, (i - 1) * CLAIM + 1, (i - 1) * CLAIM + DIGEST)
    local new = ticket_at(numbers.u16(claims, i * CLAIM - 1))
    local tickets = kept[digest] or before ~= '' and redis.call('HGET', key, digest) or ''
    -- A unit with a list is not moved from one of its decisions to the next.
    local old = state.positions and '' or string.sub(kept[digest] or before, -TICKET)
    if old ~= '' then
      require('owners').link(digest, old, new)
    elseif has_events then
      firsts[new] = digest
    end
    kept[digest] = with_one_more(tickets, new)
  end
  commands.set_all(key, kept)
  if next(firsts) then require('owners').name(firsts) end
  units.written(key)
end

function units.free_due()
  local next_free
  for generation, written in pairs(generations(experiment.base)) do
    local ends = written + life()
    if ends <= now then
      redis.call('UNLINK', generation_key(generation))
      redis.call('ZREM', experiment.base .. 'units', generation)
    else
      next_free = math.min(next_free or ends, ends)
    end
  end
  set('next_free', next_free and digits(next_free))
end

return units
