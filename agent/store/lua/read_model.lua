-- Some pieces of the model's checkpoint, with the token that tells it from the next one.

local key = require('experiment').base .. 'model'

local first, last = ARGV[1], ARGV[2]

local refusal = require('presence').refusal()
if refusal then return refusal end

return { 'ok', redis.call('LINDEX', key, 0) or '', redis.call('LRANGE', key, first, last) }
