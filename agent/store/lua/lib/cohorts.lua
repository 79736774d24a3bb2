-- A cohort is the decisions issued in one span of time; they close together. Its hash holds the
-- open decisions of each arm, and a receipt for each lane. A lane is one worker's run of
-- decisions in a cohort, and its bit field holds four bits for each.

local NEVER_ISSUED, OPEN, FAILURE, SUCCESS, WITHDRAWN, CLOSED = 0, 1, 2, 3, 4, 5
local COLUMN_OF = { [FAILURE] = FAILURES, [SUCCESS] = SUCCESSES, [WITHDRAWN] = CANCELLED }

local function cohort_at(time) return math.floor(time / state.span) end
local function closing_time(cohort) return (cohort + 1) * state.span + state.window end
local function cohort_key(cohort) return base .. 'cohort:' .. cohort end
local function lane_key(cohort, lane) return base .. 'lane:' .. cohort .. ':' .. digits(lane) end

-- A ticket is a decision's time (6 bytes), position (4), lane (4), number (2), flags and arm (2),
-- weight (4) and propensity (8).
local TICKET, ARMS = 30, 8192

local function outcome_of(ticket)
  local cohort, number = cohort_at(decode(ticket, 1, 6)), decode(ticket, 15, 16)
  if closing_time(cohort) <= now then return CLOSED end
  local at = math.floor(number / 2)
  local byte = string.byte(redis.call('GETRANGE', lane_key(cohort, decode(ticket, 11, 14)), at, at))
  if not byte then return NEVER_ISSUED end
  return number % 2 == 0 and math.floor(byte / 16) or byte % 16
end

-- A cohort's keys, and its open decisions by arm.
local function contents(cohort)
  local keys, open = { cohort_key(cohort) }, {}
  for field, value in pairs(pairs_of(redis.call('HGETALL', keys[1]))) do
    local lane = string.match(field, '^lane:(.*)')
    if lane then
      keys[#keys + 1] = lane_key(cohort, lane)
    else
      open[tonumber(field)] = tonumber(value)
    end
  end
  return keys, open
end

-- Close due cohorts, a bounded amount of work at a time. It frees before it writes, so that it
-- works on a full Redis too.
local function close_cohorts()
  local counts, work, column = {}, 0, state.successes_only and FAILURES or EXPIRED
  local function oldest() return redis.call('ZRANGE', base .. 'cohorts', 0, 0)[1] end
  local cohort = oldest()
  while cohort and closing_time(cohort) <= now and work < 1000 do
    local keys, open = contents(cohort)
    for _, key in ipairs(keys) do redis.call('UNLINK', key) end
    redis.call('ZREM', base .. 'cohorts', cohort)
    for arm, count in pairs(open) do
      tally(counts, arm * COUNTS + column, count)
      work = work + 1
    end
    work = work + #keys
    cohort = oldest()
  end
  add(base .. 'counts', counts)
  set('next_close', cohort and digits(closing_time(cohort)))
end
