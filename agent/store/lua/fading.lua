-- Fading with no work as time passes: later evidence is stored with more weight, and readers
-- scale it back. A level is a count of half-lives; a stored 1 is worth 1 at the level `fade_base`.

local FADED_SUCCESSES, FADED_FAILURES, FADED_SHOWN, FADED = 0, 1, 2, 3

local function level_at(time)
  return state.fade_level + math.max(0, time - state.fade_since) / state.half_life
end

-- What is left now of evidence from `time`.
local function weight_of(time) return 2 ^ (level_at(time) - level_at(now)) end

local function add_faded(amounts)
  local key, ahead = base .. 'faded', level_at(now) - state.fade_base
  if ahead > 32 then
    for field, value in pairs(pairs_of(redis.call('HGETALL', key))) do
      redis.call('HSET', key, field, exact(value * 2 ^ -math.min(ahead, 200)))
    end
    set('fade_base', exact(level_at(now)))
    ahead = 0
  end
  for field, amount in pairs(amounts) do
    redis.call('HINCRBYFLOAT', key, field, exact(amount * 2 ^ ahead))
  end
end

-- Call before the state's half-life changes. All evidence so far fades from now at the new rate.
local function change_half_life(half_life)
  if half_life == state.half_life then return end
  if not half_life then return redis.call('UNLINK', base .. 'faded') end
  set('fade_level', state.half_life and exact(level_at(now)) or 0)
  set('fade_since', digits(now))
  if state.half_life then return end
  set('fade_base', 0)
  local counts = redis.call('GET', base .. 'counts') or ''
  for arm = 0, math.ceil(#counts / (8 * COUNTS)) - 1 do
    local function count(column) return integer_at(counts, arm * COUNTS + column) end
    redis.call('HSET', base .. 'faded',
      arm * FADED + FADED_SUCCESSES, digits(count(SUCCESSES)),
      arm * FADED + FADED_FAILURES, digits(count(FAILURES)),
      arm * FADED + FADED_SHOWN, digits(count(DECISIONS) - count(CANCELLED)))
  end
end

local function fading_snapshot()
  if not state.half_life then return {} end
  local faded = redis.call('HGETALL', base .. 'faded')
  return { exact(level_at(now)), state.fade_base, state.fade_since, faded }
end
