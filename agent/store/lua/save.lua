-- Create an experiment or replace its settings, if it is still at the revision that was read.
-- No other script changes an experiment's format.

local experiment = require('experiment')
local lifetime = require('lifetime')
local presence = require('presence')

local expected, revision, record = ARGV[1], ARGV[2], ARGV[3] -- `expected` is empty to create
local format = tonumber(ARGV[4]) -- the oldest that holds the record
local events, known_memory, memory, posts = unpack(ARGV, 5, 8) -- only the watcher gives a memory
local resumed = ARGV[9] -- the arms that were not active before
local leaving = ARGV[10] -- those that it removes
local rules = require('commands').as_map({ unpack(ARGV, 11) }) -- what scripts need; empty is unset

local base, state, set = experiment.base, experiment.state, experiment.set

local function rule(field) return rules[field] ~= '' and rules[field] or nil end

if state.revision == revision then return { 'ok' } end -- a resend
local refusal
if expected == '' then refusal = presence.taken() else refusal = presence.refusal() end
if refusal then return refusal end
if (state.revision or '') ~= expected then return { 'changed' } end
if memory ~= '' and require('journal').memory() ~= known_memory then return { 'changed' } end

redis.call('SET', base .. 'record', record) -- first, since only a first write fails on a full Redis
if expected == '' then
  -- An older agent's delete leaves the keys that it does not know, and so does the loss of a key.
  for suffix in pairs(lifetime.keys(base)) do
    if suffix ~= 'record' then redis.call('UNLINK', base .. suffix) end
  end
  set('issued', '0')
  set('evidence', '0')
  set('turn', revision)
  set('reward_type', rule('reward_type')) -- these two before any module asks for the reward model
  set('positions', rule('positions'))
end
if leaving ~= '' then require('removal').remove(leaving) end
require('fading').change(rule('half_life'), function() return require('rewards').lifetime_totals() end)
require('verdict').change(rule('active_arms'))
require('lift').change(rule('holdout'), rule('control'))
if state.guardrails or rule('guardrails') then
  require('harms/upkeep').change(rule('guardrails'), rule('harm_tests'), resumed)
end
for field in pairs(rules) do set(field, rule(field)) end
set('revision', revision)
require('history').mark()
require('log').trim()
require('units').free_due()
set('format', tostring(math.max(format, require('keys').format_needed(base))))
lifetime.renew()
require('journal').write(events, memory, posts)
if expected ~= '' or state.next_expiry then require('agenda').mark() end
return { 'ok' }
