-- Write the watcher's events, unless the settings or its memory have changed since it looked.

local journal = require('journal')

local revision, events, known_memory, memory, posts = unpack(ARGV)

local refusal = require('presence').refusal()
if refusal then return refusal end
local stored = journal.memory()
if stored == memory then return { 'ok' } end -- a resend
if stored ~= known_memory or require('experiment').state.revision ~= revision then return { 'changed' } end
journal.write(events, memory, posts)
return { 'ok' }
