-- What a change of settings does to the guardrails' sums and tests.

local experiment = require('experiment')
local digits = require('numbers').digits
local now = require('clock').now

local base, state, set = experiment.base, experiment.state, experiment.set
local upkeep = {}

local function remove_all()
  local found = { harms = true, harm_bets = true, harm_events = true }
  require('harms/keys').list_keys(base, found)
  for suffix in pairs(found) do redis.call('UNLINK', base .. suffix) end
  for _, field in ipairs({ 'harms_since', 'harms_position', 'harmed' }) do set(field, nil) end
end

-- Call before the state takes the new rules. `resumed` is the arms that were not active before.
function upkeep.change(guardrails, tests, resumed)
  if not guardrails then return remove_all() end
  local ids, key = {}, base .. 'harms'
  for id in string.gmatch(guardrails, '%S+') do
    ids[id] = true
    redis.call('HSETNX', key, id .. ':since', digits(now))
    redis.call('HSETNX', key, id .. ':counts', redis.call('GET', base .. 'counts') or '')
  end
  if tests == state.harm_tests then
    for _, arm in ipairs(require('numbers').parsed(resumed)) do require('harms/bets').restart(ids, arm) end
    return
  end
  for _, field in ipairs(redis.call('HKEYS', key)) do
    if not ids[string.match(field, '^%x*')] then redis.call('HDEL', key, field) end
  end
  redis.call('UNLINK', base .. 'harm_bets')
  set('harms_since', digits(now))
  set('harms_position', state.issued)
end

function upkeep.sums() return { redis.call('HGETALL', base .. 'harms'), redis.call('HGETALL', base .. 'harm_bets') } end

return upkeep
