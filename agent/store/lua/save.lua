-- Create an experiment or replace its settings, if it is still at the revision that was read.

local expected, revision, record = ARGV[1], ARGV[2], ARGV[3] -- `expected` is empty to create
local rules = pairs_of({ unpack(ARGV, 4) }) -- the settings that scripts need; empty is unset

local function rule(field) return rules[field] ~= '' and rules[field] or nil end

if state.revision == revision then return { 'ok' } end -- a resend
if (state.revision or '') ~= expected then return { 'conflict' } end

redis.call('SET', base .. 'record', record)
if expected == '' then
  redis.call('HSET', state_key, 'format', FORMAT, 'issued', 0, 'evidence', 0, 'turn', revision)
end
change_half_life(rule('half_life'))
restart_records(rule('active_arms'), rule('holdout'))
for field in pairs(rules) do set(field, rule(field)) end
set('revision', revision)
mark_history(true)
trim_log()
free_units()
renew()
return { 'ok' }
