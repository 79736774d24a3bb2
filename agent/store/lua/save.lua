-- Create an experiment or replace its settings, if it is still at the revision that was read.

local expected, revision, record = ARGV[1], ARGV[2], ARGV[3] -- `expected` is empty to create
local rules = { unpack(ARGV, 4) } -- the settings that scripts need, as field and value

if state.revision == revision then return { 'ok' } end -- a resend
if (state.revision or '') ~= expected then return { 'conflict' } end

redis.call('SET', base .. 'record', record)
redis.call('HSET', state_key, 'revision', revision, unpack(rules))
if expected == '' then
  redis.call('HSET', state_key, 'format', FORMAT, 'issued', 0, 'evidence', 0, 'turn', revision)
  redis.call('ZADD', shard .. 'names', 0, name)
end
return { 'ok' }
