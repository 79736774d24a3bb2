-- The verdict's sums for its present stage: six for each arm, as policies/amounts/verdict.py takes
-- them, in a field named by the arm's index. With `settle_seconds`, a decision waits until it is that
-- old in a bucket B of its neighbours in time, as the field B:ARM. `first` is the oldest such B.

local counts = require('counts')
local experiment = require('experiment')
local money = require('rewards/amount/money')
local numbers = require('numbers')
local ticket = require('ticket')
local now = require('clock').now

local key, digits = experiment.base .. 'moments', numbers.digits
local BUCKETS, WIDTH = 20, 6
local settle = tonumber(experiment.state.settle)
local length = settle and math.ceil(settle / BUCKETS)
local moments = {}

local function first_waiting() return math.floor((now - settle) / length) end

function moments.has_settled(time) return not settle or math.floor(time / length) < first_waiting() end

local function add(field, terms)
  local sums = numbers.parsed(redis.call('HGET', key, field))
  for i = 1, WIDTH do sums[i] = (sums[i] or 0) + terms[i] end
  redis.call('HSET', key, field, numbers.joined(sums))
end

-- A bucket's field for each arm, and their values.
local function read(prefix)
  local fields = {}
  for arm = 0, counts.rows(redis.call('GET', experiment.base .. 'counts') or '') - 1 do
    fields[arm + 1] = prefix .. arm
  end
  return fields[1] and redis.call('HMGET', key, unpack(fields)) or {}, fields
end

-- Visit the buckets that have come of age since `first` was written. The result is its new value.
local function each_due(visit)
  local first = tonumber(redis.call('HGET', key, 'first') or first_waiting())
  for bucket = first, math.min(first_waiting() - 1, first + BUCKETS) do visit(read(digits(bucket) .. ':')) end
  return math.max(first, first_waiting())
end

local function fold(values, fields)
  for i, text in ipairs(values) do
    if text then
      add(digits(i - 1), numbers.parsed(text))
      redis.call('HDEL', key, fields[i])
    end
  end
end

function moments.add(drawn)
  local first, in_stage, added = settle and each_due(fold), require('restarts').counts('verdict'), {}
  if first then redis.call('HSET', key, 'first', digits(first)) end
  for _, each in ipairs(drawn) do
    local w = ticket.weight(each.report)
    if each.arm and w > 0 and each.outcome ~= ticket.CANCELLED and in_stage(each) then
      local field, bucket = each.arm, first and math.floor(each.time / length)
      if first and bucket >= first then field = digits(math.min(bucket, first + BUCKETS)) .. ':' .. digits(field) end
      local sums, w2 = added[field] or { 0, 0, 0, 0, 0, 0 }, w * w
      added[field] = sums
      if each.was == ticket.OPEN then sums[1], sums[3] = sums[1] + w, sums[3] + w2 end
      if each.before ~= each.after then
        local old, x = money.counted(each.before) / money.CAP, money.counted(each.after) / money.CAP
        sums[2], sums[4] = sums[2] + w * (x - old), sums[4] + w2 * (x - old)
        sums[5], sums[6] = sums[5] + w2 * (x * x - old * old), sums[6] + w ^ 3 * (x ^ 3 - old ^ 3)
      end
    end
  end
  for field, terms in pairs(added) do add(tostring(field), terms) end
  if next(added) then experiment.set('moments_position', experiment.state.verdict_position) end -- so a loss shows
end

-- Lists of each arm's sums, which add up to those of the decisions that have settled.
function moments.settled()
  local lists = { (read('')) }
  if settle then each_due(function(values) lists[#lists + 1] = values end) end
  return lists
end

return moments
