-- Remove an experiment, unless it is already gone or another has taken its name.

local incarnation = ARGV[1]

if state.incarnation ~= incarnation then return { 'ok' } end

for _, cohort in ipairs(redis.call('ZRANGE', base .. 'cohorts', 0, -1)) do
  unlink((contents(cohort)))
end
unlink({ state_key, base .. 'record', base .. 'counts', base .. 'stream', base .. 'cohorts' })
redis.call('ZREM', shard .. 'names', name)
return { 'ok' }
