-- What the posterior needs beyond the counts: faded totals and, when only successes are reported,
-- the ages of the decisions and the delays of the successes. policies/evidence/delay.py has the maths.
--
-- `shown` is each arm's decisions less its cancels. A bucket is stored as a copy of `shown` from
-- just before its first decision, after the time of the decision before that. Its counts are the
-- difference from the next copy, so deleting a copy merges two buckets.

local function learn_issued(issued, spare_buckets)
  if not state.successes_only then return end
  local last = tonumber(state.last_issue or 0)
  if math.floor(now / 1000) > math.floor(last / 1000) then
    local shown = redis.call('GET', base .. 'shown') or ''
    redis.call('HSET', base .. 'buckets', digits(now), encode(last, 6) .. shown)
    for start in string.gmatch(spare_buckets, '%d+') do
      redis.call('HDEL', base .. 'buckets', start)
    end
  end
  set('last_issue', digits(math.max(last, now)))
  add(base .. 'shown', issued)
  if not state.half_life then return end
  local faded = {}
  for arm, count in pairs(issued) do faded[arm * FADED + FADED_SHOWN] = count end
  add_faded(faded)
end

-- Take cancelled decisions out of `shown`, and out of every copy made since they were issued.
local function unshow(cancels)
  local shown = {}
  for _, cancel in ipairs(cancels) do tally(shown, cancel.arm, -1) end
  add(base .. 'shown', shown)
  for start, copy in pairs(pairs_of(redis.call('HGETALL', base .. 'buckets'))) do
    local before, began = {}, tonumber(start)
    for _, cancel in ipairs(cancels) do
      if cancel.time < began then tally(before, cancel.arm, 1) end
    end
    for arm, count in pairs(before) do
      local at = 6 + 8 * arm
      if at < #copy then
        local left = math.max(0, decode(copy, at + 1, at + 8) - count)
        copy = string.sub(copy, 1, at) .. encode(left, 8) .. string.sub(copy, at + 9)
      end
    end
    if next(before) then redis.call('HSET', base .. 'buckets', start, copy) end
  end
end

local function delay_bin(milliseconds)
  if milliseconds <= 125 then return 0 end -- ceil would give -0, which Redis refuses as an index
  return math.ceil(4 * math.log(milliseconds / 125) / math.log(2) - 1e-12)
end

-- `settled` lists {arm, outcome, time of issue}.
local function learn_settled(settled)
  if state.successes_only then
    local delays, cancels = {}, {}
    for _, each in ipairs(settled) do
      if each.outcome == SUCCESS then tally(delays, delay_bin(now - each.time), 1) end
      if each.outcome == WITHDRAWN then cancels[#cancels + 1] = each end
    end
    add(base .. 'delays', delays)
    if #cancels > 0 then unshow(cancels) end
  end
  if not state.half_life then return end
  local faded = {}
  for _, each in ipairs(settled) do
    -- A success must fade in step with the trial that its decision began.
    local weight = state.successes_only and weight_of(each.time) or 1
    if each.outcome ~= WITHDRAWN then
      local column = each.outcome == SUCCESS and FADED_SUCCESSES or FADED_FAILURES
      tally(faded, each.arm * FADED + column, weight)
    elseif state.successes_only then
      tally(faded, each.arm * FADED + FADED_SHOWN, -weight)
    end
  end
  add_faded(faded)
end

local function waiting_snapshot()
  if not state.successes_only then return {} end
  local delays = redis.call('GET', base .. 'delays') or ''
  return { tonumber(state.last_issue or 0), delays, redis.call('HGETALL', base .. 'buckets') }
end
