-- Which keys an experiment has, and when they go.

local FIXED_KEYS = {
  'state', 'record', 'counts', 'stream', 'cohorts', 'units', 'faded', 'shown', 'buckets', 'delays',
  'weights', 'lift', 'history', 'log',
}

-- Every key, with the time at which it can go by itself, or false.
local function all_keys()
  local keys = {}
  for _, suffix in ipairs(FIXED_KEYS) do keys[base .. suffix] = false end
  for _, cohort in ipairs(redis.call('ZRANGE', base .. 'cohorts', 0, -1)) do
    for i, key in ipairs((contents(cohort))) do keys[key] = i > 1 and closing_time(cohort) + 1000 end
  end
  for generation, written in pairs(generations()) do
    keys[generation_key(generation)] = written + unit_life() + 1000
  end
  return keys
end

-- The list of names that are deleted when idle lasts as long as the last of them.
local function trim_fleeting()
  local fleeting = shard .. 'fleeting'
  redis.call('ZREMRANGEBYSCORE', fleeting, 0, real_time(now))
  local last = redis.call('ZRANGE', fleeting, -1, -1, 'WITHSCORES')[2]
  if last then redis.call('PEXPIREAT', fleeting, digits(last)) end
end

local function remove()
  for key in pairs(all_keys()) do redis.call('UNLINK', key) end
  redis.call('ZREM', shard .. 'names', name)
  redis.call('ZREM', shard .. 'fleeting', name)
  trim_fleeting()
  state = { test_clock_offset = state.test_clock_offset }
end

-- Set every key's expiry, and list the name where it will expire with them, or not at all.
local function renew()
  set('expires', state.idle and digits(now + state.idle + math.max(1000, state.idle / 50)))
  for key, ends in pairs(all_keys()) do expire(key, ends) end
  local fleeting = shard .. 'fleeting'
  if state.idle then
    redis.call('ZREM', shard .. 'names', name)
    redis.call('ZADD', fleeting, real_time(state.expires), name)
  else
    redis.call('ZREM', fleeting, name)
    redis.call('ZADD', shard .. 'names', 0, name)
  end
  trim_fleeting()
end

-- The last step of a script that counts as use. It catches the keys that the script has made.
local function keep_alive()
  if not state.idle then return end
  if now + state.idle > tonumber(state.expires) then return renew() end
  for _, suffix in ipairs(FIXED_KEYS) do
    redis.call('PEXPIREAT', base .. suffix, real_time(state.expires), 'NX')
  end
end

if state.expires and tonumber(state.expires) <= now then remove() end
