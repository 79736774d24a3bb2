-- Copy an experiment as it stands. The result is its record, its state and how many other keys it has.

if not under_way then
  if not state.format then return { 'unknown' } end
  for key in pairs(all_keys()) do
    local suffix, size = string.sub(key, #base + 1), size_of(key)
    if size > 0 then
      redis.call('COPY', key, area .. suffix, 'REPLACE')
      redis.call('PEXPIRE', area .. suffix, LIFE_MS)
      redis.call('HSET', index_key, suffix, size)
    end
  end
  prolong()
end
local others = redis.call('HLEN', index_key) - 2
return { 'ok', redis.call('GET', area .. 'record'), redis.call('HGETALL', area .. 'state'), others }
