-- Copy an experiment as it stands. The result is its record, its state and how many other keys it has.

local experiment = require('experiment')
local presence = require('presence')
local transfer = require('transfer')

local base, area = experiment.base, transfer.area

if not transfer.under_way() then
  local refusal = presence.refusal() or (not presence.has_record() and presence.NO_RECORD)
  if refusal then return refusal end
  local flaw = require('audit').flaw(base, experiment.state)
  if flaw then return { 'damaged', flaw } end
  for suffix in pairs(require('lifetime').keys(base)) do
    local size = transfer.size_of(base .. suffix)
    if size > 0 and not require('keys').LOCAL[suffix] then
      redis.call('COPY', base .. suffix, area .. suffix, 'REPLACE')
      redis.call('PEXPIRE', area .. suffix, transfer.LIFE_MS)
      redis.call('HSET', transfer.index, suffix, size)
    end
  end
  transfer.prolong()
end
local others = redis.call('HLEN', transfer.index) - 2
return { 'ok', redis.call('GET', area .. 'record'), redis.call('HGETALL', area .. 'state'), others }
