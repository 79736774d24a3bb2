-- The lessons that follow those which a worker has. agent/store/lessons.py names the result's parts.

local experiment = require('experiment')
local lessons = require('context/lessons')
local digits = require('numbers').digits
local view = require('view')

local known, -- how many the worker has
  mark, -- the last of them, which shows whether the store has rolled back
  crowded, -- the features that those show to have too many values, or '-' for no news
  made_by = unpack(ARGV, view.OWN) -- for each queue of silence, up to when its decisions are trials

local base, state = experiment.base, experiment.state
local STEP, MOST_BYTES = 128, 200000

local refusal = require('presence').open()
if refusal then return refusal end
if not view.has_settings() then return view.stale() end
local loss = lessons.loss(base, state)
if loss then return { 'damaged', loss } end

local is_taught = made_by == '' or require('context/silence').teach(function(queue)
  return require('numbers').u48(made_by, 6 * queue - 5)
end)
local may_save = lessons.trim()
local all, summed = tonumber(state.lessons or 0), tonumber(state.checkpoint or 0)
known = tonumber(known)
if known == 0 and summed > 0 or known > 0 and lessons.last_of(known) ~= mark then
  return view.with_snapshot('lost_place', summed)
end
if crowded ~= '-' then experiment.set('crowded', crowded ~= '' and crowded or nil) end

local dropped, parts, count, bytes = lessons.dropped(base, state), {}, 0, 0
while known + count < all and bytes < MOST_BYTES do
  local first = known + count - dropped
  local some = redis.call('LRANGE', lessons.key, digits(first), digits(first + STEP - 1))
  parts[#parts + 1] = table.concat(some, ',')
  count, bytes, mark = count + #some, bytes + #parts[#parts], some[#some]
end
return view.with_snapshot('ok', {
  table.concat(parts, ','), mark, all, is_taught and 1 or 0,
  summed, redis.call('LLEN', base .. 'model'), may_save and 1 or 0,
  (lessons.has_erased() or lessons.is_older(summed + 1, state.window)) and 1 or 0, state.crowded or '',
})
