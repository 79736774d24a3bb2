-- The time in milliseconds, on Redis's clock. No other module reads one.
-- Shared by the experiments of one call.

local time = redis.call('TIME')

return {
  now = time[1] * 1000 + math.floor(time[2] / 1000),
  -- A time as Redis's own expiry counts it.
  for_expiry = function(moment) return moment end,
}
