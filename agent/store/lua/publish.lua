-- Make a restored experiment visible, if it is whole and its keys agree with each other.

local revision = ARGV[2] -- a new one, so that no worker trusts what it remembers of this name

if state.revision == revision then return { 'ok' } end -- a resend
if state.format then return { 'exists' } end
if not under_way then return { 'gone' } end

local staged = pairs_of(redis.call('HGETALL', area .. 'state'))
local sizes = pairs_of(redis.call('HGETALL', index_key))
if not staged.arms then return { 'gone' } end

local function flaw()
  if redis.call('HLEN', index_key) ~= staged.keys + 2 or not sizes.history then
    return 'a key is missing'
  end
  local known = all_keys()
  for suffix, size in pairs(sizes) do
    if size_of(area .. suffix) ~= tonumber(size) then return suffix .. ' is not whole' end
    if known[area .. suffix] == nil then return 'nothing refers to ' .. suffix end
  end
  local open, issued = {}, 0
  for _, cohort in ipairs(redis.call('ZRANGE', area .. 'cohorts', 0, -1)) do
    for arm, count in pairs(select(2, contents(cohort))) do tally(open, arm, count) end
  end
  local counts = redis.call('GET', area .. 'counts') or ''
  for arm = 0, staged.arms - 1 do
    local decisions, accounted = integer_at(counts, arm * COUNTS + DECISIONS), open[arm] or 0
    for column = SUCCESSES, CANCELLED do
      accounted = accounted + integer_at(counts, arm * COUNTS + column)
    end
    if accounted ~= decisions then return 'the counts and the open decisions do not add up' end
    issued = issued + decisions
  end
  if issued ~= tonumber(staged.issued) or issued < size_of(area .. 'log') then
    return 'the counts, the log and the decisions issued do not add up'
  end
end

-- For the check, the functions that read an experiment are pointed at the staged one.
local own_base, offset = base, state.test_clock_offset
base, state = area, staged
local problem = flaw()
base = own_base
if problem then return { 'unsound', problem } end

for suffix in pairs(sizes) do redis.call('RENAME', area .. suffix, base .. suffix) end
redis.call('UNLINK', index_key)
set('arms', nil)
set('keys', nil)
set('test_clock_offset', offset)
set('revision', revision)
local oldest = redis.call('ZRANGE', base .. 'cohorts', 0, 0)[1]
set('next_close', oldest and digits(closing_time(oldest)))
free_units()
renew()
return { 'ok' }
