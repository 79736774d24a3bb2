-- Add pieces to a checkpoint of the model. It gathers in `next_model`, behind the saver's token, which
-- keeps other workers from doing the same work. With the last piece it takes the place of `model`.

local experiment = require('experiment')
local lessons = require('context/lessons')
local digits = require('numbers').digits
local now = require('clock').now

local token, -- 16 characters
  at, -- the index of the first of the pieces, from 1. With 0, the worker asks to be the saver
  count, -- with the last pieces: how many lessons the checkpoint sums up
  mark = unpack(ARGV, 1, 4) -- and the last of those

local base, state = experiment.base, experiment.state
local key, ABANDONED_MS = base .. 'next_model', 20000

local refusal = require('presence').refusal()
if refusal then return refusal end
if not state.context then return { 'refused' } end

local head = redis.call('LINDEX', key, 0)
local is_own = head and string.sub(head, 1, #token) == token
if at == '0' and not is_own then
  if head and string.sub(head, #token + 1) + ABANDONED_MS > now then return { 'refused' } end
  if not lessons.trim() then return { 'refused' } end
  redis.call('UNLINK', key)
  redis.call('RPUSH', key, token .. digits(now))
  experiment.renew('next_model')
  return { 'ok' }
end
if not is_own then return { 'refused' } end

if redis.call('LLEN', key) == tonumber(at) then -- or else it is a resend
  redis.call('RPUSH', key, unpack(ARGV, 5))
  redis.call('LSET', key, 0, token .. digits(now))
end
if count == '' then return { 'ok' } end
if tonumber(count) <= tonumber(state.checkpoint or 0) or lessons.last_of(tonumber(count)) ~= mark then
  redis.call('UNLINK', key)
  return { 'refused' }
end
redis.call('RENAME', key, base .. 'model')
experiment.expire(base .. 'model')
experiment.set('checkpoint', count)
lessons.trim()
return { 'ok' }
