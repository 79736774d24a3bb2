-- A page of the log, from a position or from the oldest row that is left.

local position, count = tonumber(ARGV[OWN + 1]), tonumber(ARGV[OWN + 2])

local ends = tonumber(state.issued)
local oldest = ends - redis.call('LLEN', base .. 'log')
local start = math.max(position, oldest)
local rows = {}
if start < ends and count > 0 then
  rows = redis.call('LRANGE', base .. 'log', start - oldest, start - oldest + count - 1)
end
return done({ oldest, ends, start, rows })
