-- The older rows of a long log, in format 2. Redis walks a list to reach a row, so a full `log` is
-- sealed as `log:END`, where END is the position after its last row. `segments` lists the ENDs, and
-- the state's `sealed` is the last of them.

local commands = require('commands')
local experiment = require('experiment')
local digits = require('numbers').digits

local base, state = experiment.base, experiment.state
local index = base .. 'segments'
local segments = {}

local function key(ends) return base .. 'log:' .. ends end

-- For `lifetime.keys`.
function segments.list_keys(under, found)
  for _, ends in ipairs(commands.lenient('ZRANGE', under .. 'segments', 0, -1)) do found['log:' .. ends] = true end
end

-- The same from the state alone, in case the list was lost: each starts where the one before ends.
function segments.guess_keys(found)
  local ends = tonumber(state.sealed)
  while ends do
    found['log:' .. digits(ends)] = true
    local length = commands.lenient('LLEN', key(digits(ends)))
    ends = type(length) == 'number' and length > 0 and ends - length
  end
end

function segments.seal()
  redis.call('RENAME', base .. 'log', key(state.issued))
  redis.call('ZADD', index, state.issued, state.issued)
  experiment.expire(key(state.issued))
  experiment.set('sealed', state.issued)
end

-- The key and the END of the segment that holds a position, or the first after it.
function segments.find(position)
  local ends = redis.call('ZRANGEBYSCORE', index, '(' .. digits(position), '+inf', 'LIMIT', 0, 1)[1]
  if ends then return key(ends), tonumber(ends) end
end

function segments.trim()
  local first_kept = state.issued - (state.log_size or 0)
  for _, ends in ipairs(redis.call('ZRANGEBYSCORE', index, '-inf', digits(first_kept))) do
    redis.call('UNLINK', key(ends))
    redis.call('ZREM', index, ends)
  end
  if tonumber(state.sealed) <= first_kept then return experiment.set('sealed', nil) end
  local oldest, ends = segments.find(first_kept)
  if oldest then redis.call('LTRIM', oldest, digits(first_kept - ends), -1) end
end

return segments
