-- End a transfer and free its keys.

for _, suffix in ipairs(suffixes()) do redis.call('UNLINK', area .. suffix) end
redis.call('UNLINK', index_key)
return { 'ok' }
