-- Make a restored experiment visible, if it is whole and its keys agree with each other.

local commands = require('commands')
local experiment = require('experiment')
local lifetime = require('lifetime')
local transfer = require('transfer')

local revision = ARGV[2] -- a new one, so that no worker trusts what it remembers of this name

local base, state, set, area = experiment.base, experiment.state, experiment.set, transfer.area

if state.revision == revision then return { 'ok' } end -- a resend
local refusal = require('presence').taken()
if refusal then return refusal end
if not transfer.under_way() then return { 'gone' } end

local staged = commands.as_map(redis.call('HGETALL', area .. 'state'))
local sizes = commands.as_map(redis.call('HGETALL', transfer.index))
if not staged.arms then return { 'gone' } end

local function flaw()
  if redis.call('HLEN', transfer.index) ~= staged.keys + 2 then return 'a key is missing' end
  local known = lifetime.keys(area)
  for suffix, size in pairs(sizes) do
    if transfer.size_of(area .. suffix) ~= tonumber(size) then return suffix .. ' is not whole' end
    if not known[suffix] then return 'nothing refers to ' .. suffix end
  end
  return require('audit').flaw(area, staged)
end

local problem = flaw()
if problem then return { 'unsound', problem } end

for suffix in pairs(lifetime.keys(base)) do redis.call('UNLINK', base .. suffix) end -- as in save.lua
for suffix in pairs(sizes) do redis.call('RENAME', area .. suffix, base .. suffix) end
redis.call('UNLINK', transfer.index)
for field, value in pairs(staged) do state[field] = value end
set('arms', nil)
set('keys', nil)
set('revision', revision)
require('windows').schedule()
require('units').free_due()
lifetime.renew()
return { 'ok' }
