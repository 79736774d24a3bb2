-- Entries that are kept for a while. They are gathered in a hash `SUFFIX:N` for each stretch of time,
-- which the sorted set `SUFFIX` lists, and a lookup reads the last two.

local experiment = require('experiment')
local now = require('clock').now

local base = experiment.base
local stretches = {}

-- `length()` is that of a stretch.
function stretches.under(suffix, length)
  local index, prefix, these = base .. suffix, base .. suffix .. ':', {}
  local function ends(stretch) return (stretch + 2) * length() end

  -- For `lifetime.keys`.
  these.list_keys = function(under, found)
    for _, stretch in ipairs(require('commands').lenient('ZRANGE', under .. suffix, 0, -1)) do
      found[suffix .. ':' .. stretch] = function() return ends(stretch) end
    end
  end

  these.find = function(fields)
    local stretch = math.floor(now / length())
    for each = stretch - 1, stretch do
      for _, value in ipairs(redis.call('HMGET', prefix .. each, unpack(fields))) do
        if value then return value end
      end
    end
  end

  these.keep = function(values)
    if not next(values) then return end
    local stretch = math.floor(now / length())
    for field, value in pairs(values) do redis.call('HSET', prefix .. stretch, field, value) end
    for _, old in ipairs(redis.call('ZRANGEBYSCORE', index, '-inf', stretch - 2)) do
      redis.call('UNLINK', prefix .. old)
      redis.call('ZREM', index, old)
    end
    redis.call('ZADD', index, stretch, stretch)
    experiment.expire(prefix .. stretch, ends(stretch))
    experiment.renew(suffix)
  end

  return these
end

return stretches
