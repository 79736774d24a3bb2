-- What a list shows of an experiment: its record, its counts, the decisions issued, any totals, and the
-- removed arms' counts.

local experiment = require('experiment')
local presence = require('presence')

local known_revision, most_bytes = ARGV[1], tonumber(ARGV[2]) -- past those, the answer is 'large'

local base, state = experiment.base, experiment.state

local refusal = presence.open()
if refusal then return refusal end
if most_bytes and redis.call('STRLEN', base .. 'record') > most_bytes then return { 'large' } end

local record = presence.record(known_revision)
if not record then return presence.NO_RECORD end
local totals = require('rewards').TOTALS
local own = totals and redis.call('GET', base .. totals.arms) or ''
local departed = state.roster and require('departed').counts() or ''
return { 'ok', record, redis.call('GET', base .. 'counts') or '', state.issued + 0, own, departed }
