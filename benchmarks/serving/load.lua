-- For wrk: choose, then observe each decision. An arm's name is its rate: r650 pays 65%.
-- Arguments: the experiments' prefix, how many there are, the size of a batch, 1 to send contexts, the
-- length of a list, and 1 to send units. A list's outcomes go in one batch, and its last position is seen a third as often as its first.

local headers = { ['Content-Type'] = 'application/json' }
local prefix, experiments, batch, has_context, positions, unit_start
local waiting, threads = {}, {}
decisions, rewards, refusals = 0, 0, 0

function setup(thread) threads[#threads + 1] = thread end

function init(args)
  prefix, experiments, batch = args[1], tonumber(args[2]), tonumber(args[3])
  has_context, positions = args[4] == '1', tonumber(args[5])
  unit_start = args[6] == '1' and ',"unit":"visitor-' .. os.time() .. '-'
  math.randomseed(os.time()) -- or every turn would visit the same few experiments
end

local function post(path, items)
  if #items == 1 then return wrk.format('POST', path, headers, items[1]) end
  local body = '{"requests":[' .. table.concat(items, ',') .. ']}'
  return wrk.format('POST', path .. '/batch', headers, body)
end

-- For the FEATURES of fixtures.py.
local function context()
  if not has_context then return '' end
  local random = math.random
  return string.format(
    ',"context":{"country":"c%d","device":"d%d","source":"s%d","member":%s,"basket":%.2f,"visits":%d,"hour":%d,"score":%.4f}',
    random(20), random(3), random(6), tostring(random(2) == 1), -30 * math.log(random()), random(50), random(24), random())
end

local visitors = 0
local function unit()
  visitors = visitors + 1
  return unit_start and unit_start .. visitors .. '"' or ''
end

function request()
  if #waiting > 0 then return post('/observe', table.remove(waiting)) end
  local items = {}
  for i = 1, batch do items[i] = '{"experiment":"' .. prefix .. math.random(experiments) .. '"' .. context() .. unit() .. '}' end
  return post(positions > 1 and '/rank' or '/choose', items)
end

function response(status, _, body)
  if status ~= 200 or string.find(body, '"error"', 1, true) then refusals = refusals + 1 end
  local observes, at = {}, 1
  while true do
    local _, id_at = string.find(body, '"decision_id":"', at, true)
    if not id_at then break end
    local id = string.sub(body, id_at + 1, string.find(body, '"', id_at + 1, true) - 1)
    _, at = string.find(body, '"arm":"r', id_at, true)
    local exposure = positions > 1 and 3 ^ (-#observes / (positions - 1)) or 1
    local reward = math.random(1000) <= exposure * tonumber(string.sub(body, at + 1, at + 3)) and 1 or 0
    observes[#observes + 1] = '{"decision_id":"' .. id .. '","reward":' .. reward .. '}'
  end
  if #observes > 0 then waiting[#waiting + 1] = observes end
  decisions = decisions + #observes
  while true do
    _, at = string.find(body, '"recorded"', at, true)
    if not at then break end
    rewards = rewards + 1
  end
end

function done(summary, latency)
  local thread, errors = threads[1], summary.errors
  print(string.format(
    '{"seconds":%f,"requests":%d,"decisions":%d,"rewards":%d,"failed":%d,"p50":%f,"p99":%f}',
    summary.duration / 1e6, summary.requests, thread:get('decisions'), thread:get('rewards'),
    thread:get('refusals') + errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000))
end
