-- End a transfer and free its keys.

local transfer = require('transfer')

for _, suffix in ipairs(transfer.suffixes()) do redis.call('UNLINK', transfer.area .. suffix) end
redis.call('UNLINK', transfer.index)
return { 'ok' }
