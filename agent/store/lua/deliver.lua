-- Note how posting an event of the outbox went. With a wait it stays there for so many milliseconds.

local outbox, entry, result, wait = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])

local changed
if wait then
  changed = redis.call('ZADD', outbox, 'XX', 'CH', require('numbers').digits(require('clock').now + wait), entry)
else
  changed = redis.call('ZREM', outbox, entry)
end
if changed == 1 and result ~= '' then require('deliveries').count(result) end
return { 'ok' }
