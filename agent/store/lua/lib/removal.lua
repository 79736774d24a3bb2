-- Removing arms: their rows go from every key that has one for each arm, and the later rows move up.
-- The verdict's sums need nothing, since a removal ends their stage.

local cohorts = require('cohorts')
local commands = require('commands')
local counts = require('counts')
local experiment = require('experiment')
local numbers = require('numbers')

local base, state, digits = experiment.base, experiment.state, numbers.digits
local COUNTS, CELLS = 8 * counts.WIDTH, tonumber(state.positions or 1)
local removal, leaving, is_leaving = {}, {}, {}

-- `start` is the bytes before the first row.
local function spliced(packed, width, start)
  local parts, from = {}, 1
  for i, arm in ipairs(leaving) do
    parts[i] = string.sub(packed, from, (start or 0) + arm.row * width)
    from = (start or 0) + (arm.row + 1) * width + 1
  end
  return table.concat(parts) .. string.sub(packed, from)
end

local function splice_string(suffix, width)
  local packed = spliced(redis.call('GET', base .. suffix) or '', width)
  if packed == '' then redis.call('UNLINK', base .. suffix) else redis.call('SET', base .. suffix, packed) end
end

local function splice_values(suffix, width, start, pattern)
  for field, packed in pairs(commands.as_map(redis.call('HGETALL', base .. suffix))) do
    if string.find(field, pattern or '') then redis.call('HSET', base .. suffix, field, spliced(packed, width, start)) end
  end
end

local new_rows = {}
local function new_row(row)
  if not new_rows[row] then
    local before = 0
    while leaving[before + 1] and leaving[before + 1].row < row do before = before + 1 end
    new_rows[row] = row - before
  end
  return new_rows[row]
end

-- For a hash whose fields end in an index. `widths` has how many of those an arm has, by prefix, if not 1.
local function renumber(suffix, widths)
  local kept = {}
  for field, value in pairs(commands.as_map(redis.call('HGETALL', base .. suffix))) do
    local prefix, index = string.match(field, '^(.-)(%d*)$')
    local width = widths[prefix] or 1
    local row = index ~= '' and math.floor(index / width)
    if not is_leaving[row] then
      kept[#kept + 1] = row and prefix .. digits(new_row(row) * width + index % width) or field
      kept[#kept + 1] = value
    end
  end
  redis.call('UNLINK', base .. suffix)
  commands.in_parts('HSET', base .. suffix, kept)
end

local function depart()
  local packed, added, seats = redis.call('GET', base .. 'counts') or '', {}, {}
  for i, arm in ipairs(leaving) do
    for column = 0, counts.WIDTH - 1 do numbers.tally(added, column, counts.at(packed, arm.row, column)) end
    require('departed').keep_name(arm.seat, arm.name, counts.at(packed, arm.row, counts.DECISIONS) > 0)
    seats[i] = digits(arm.seat)
  end
  commands.add(base .. 'departed', added)
  for _, cohort in ipairs(redis.call('ZRANGE', base .. 'cohorts', 0, -1)) do
    redis.call('HDEL', cohorts.key(cohort), unpack(seats))
  end
end

-- Call before the state takes the new rules. `lines` has a row, a seat and a name for each arm, by row.
function removal.remove(lines)
  for row, seat, name in string.gmatch(lines, '(%d+) (%d+) ([^\n]+)') do
    leaving[#leaving + 1] = { row = tonumber(row), seat = tonumber(seat), name = name }
    is_leaving[tonumber(row)] = true
  end
  depart()
  splice_string('counts', COUNTS)
  splice_values('history', COUNTS)
  splice_string('cells', CELLS * COUNTS)
  splice_string('shown', CELLS * 8)
  splice_values('buckets', CELLS * 8, 6)
  local rewards = require('rewards')
  renumber('faded', rewards.fields_of_an_arm())
  if rewards.TOTALS then
    splice_string(rewards.TOTALS.arms, rewards.TOTALS.bytes)
    splice_values(rewards.TOTALS.history, rewards.TOTALS.bytes)
  end
  if state.guardrails then
    splice_values('harms', COUNTS, 0, ':counts$')
    renumber('harms', {})
    renumber('harm_bets', {})
  end
  if state.context then require('context/lessons').remove(leaving) end
  -- The lift and the guardrails go on if the same arm is the control, at whatever row.
  local control = tonumber(state.control)
  if control then experiment.set('control', is_leaving[control] and 'removed' or digits(new_row(control))) end
end

return removal
