-- Which keys an experiment has, and when they go.

local clock = require('clock')
local experiment = require('experiment')
local keys = require('keys')
local digits = require('numbers').digits

local base, state, now = experiment.base, experiment.state, clock.now
local name = string.match(base, '}:(.*):$')
local lifetime = { name = name }

-- The suffix of every key that may lie `under` a base. Its value is a function that gives the time
-- at which the key can go by itself, or else true.
function lifetime.keys(under)
  local found = {}
  for _, suffix in ipairs(keys.FIXED) do found[suffix] = true end
  for suffix, life in pairs(keys.LIFE) do found[suffix] = function() return now + life end end
  keys.list_numbered(under, found)
  return found
end

-- It trusts nothing that it reads, so it removes a damaged experiment too.
function lifetime.remove()
  local found = lifetime.keys(base)
  keys.guess_numbered(found)
  for suffix in pairs(found) do redis.call('UNLINK', base .. suffix) end
  require('names').remove(name)
  require('agenda').remove()
  for field in pairs(state) do state[field] = nil end
end

-- Set every key's expiry, and list the name where it will expire with them, or not at all.
function lifetime.renew()
  experiment.set('expires', state.idle and digits(now + state.idle + math.max(1000, state.idle / 50)))
  for suffix, ends in pairs(lifetime.keys(base)) do
    experiment.expire(base .. suffix, ends ~= true and ends())
  end
  require('names').keep(name, tonumber(state.expires))
end

-- The last step of a script that counts as use of an experiment that is deleted when idle. It
-- catches the keys that the script has made.
function lifetime.keep_alive()
  if now + state.idle > tonumber(state.expires) then return lifetime.renew() end
  local ends, format = digits(clock.for_expiry(state.expires)), tonumber(state.format)
  for _, suffix in ipairs(keys.FIXED) do
    if (keys.SINCE[suffix] or 1) <= format then redis.call('PEXPIREAT', base .. suffix, ends, 'NX') end
  end
end

return lifetime
