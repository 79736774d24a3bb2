-- What is kept for people and not for the policy: the verdict's weights, the counts behind the
-- lift, and the history. None of it changes a decision.

local COMPARED, HOLDOUT = 1, 2 -- a ticket's flags, above its arm

-- The row of `lift` that a decision with these flags counts in, if any.
local function lift_row(flags)
  if flags % 2 == COMPARED then return flags % 4 >= HOLDOUT and 1 or 0 end
end

local function float32(bytes, first)
  local bits = decode(bytes, first, first + 3)
  local exponent = math.floor(bits / 2 ^ 23)
  return exponent == 0 and 0 or math.ldexp(2 ^ 23 + bits % 2 ^ 23, exponent - 150)
end

-- Keep the first point of each stretch, in stretches twice as long, until the points fit.
local function thin_history()
  local key, size = base .. 'history', tonumber(state.history_size)
  while redis.call('HLEN', key) > size do
    set('history_spacing', digits(2 * (state.history_spacing or 1000)))
    local times, last = redis.call('HKEYS', key), nil
    table.sort(times, function(a, b) return tonumber(a) < tonumber(b) end)
    for _, time in ipairs(times) do
      local stretch = math.floor(time / state.history_spacing)
      if stretch == last then redis.call('HDEL', key, time) end
      last = stretch
    end
  end
end

-- Call before the counts change: after a quiet spell, the point then marks the end of a period.
local function mark_history(always)
  if not always and now < tonumber(state.next_point or 0) then return end
  redis.call('HSETNX', base .. 'history', digits(now), redis.call('GET', base .. 'counts') or '')
  thin_history()
  local spacing = state.history_spacing or 1000
  set('next_point', digits((math.floor(now / spacing) + 1) * spacing))
end

-- `issued` counts decisions by their flags.
local function record_issued(issued)
  local lift = {}
  for flags, count in pairs(issued) do
    local row = lift_row(flags)
    if row then tally(lift, row * COUNTS + DECISIONS, count) end
  end
  add(base .. 'lift', lift)
end

-- Whether a decision was issued after a restart. Within one millisecond, the positions tell.
local function since(restart, each)
  local time = tonumber(state[restart .. '_since'] or 0)
  if each.time ~= time then return each.time > time end
  return (decode(each.report, 7, 10) - (state[restart .. '_position'] or 0)) % 2 ^ 32 < 2 ^ 31
end

local function restart(name, key)
  redis.call('UNLINK', base .. key)
  set(name .. '_since', digits(now))
  set(name .. '_position', state.issued or '0')
end

local function record_settled(settled)
  local weights, lift = {}, {}
  for _, each in ipairs(settled) do
    if each.outcome == SUCCESS and since('verdict', each) then
      tally(weights, each.arm, float32(each.report, 19))
    end
    local row = lift_row(each.flags)
    if row and since('lift', each) then tally(lift, row * COUNTS + COLUMN_OF[each.outcome], 1) end
  end
  for arm, weight in pairs(weights) do
    redis.call('HINCRBYFLOAT', base .. 'weights', arm, exact(weight))
  end
  add(base .. 'lift', lift)
end

-- Call before the state takes the new rules. Decisions from before a restart no longer count.
local function restart_records(active_arms, holdout)
  if active_arms ~= state.active_arms then restart('verdict', 'weights') end
  if holdout and holdout ~= state.lift_holdout then
    restart('lift', 'lift')
    set('lift_holdout', holdout)
  end
end
