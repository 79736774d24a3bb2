-- Remove an experiment, unless another has taken its name.

local incarnation = ARGV[1] -- empty if it has lost its state, or is already gone
local revision = ARGV[2] -- if given, the settings must still be these

local refusal = require('presence').refusal()
if refusal and refusal[1] == 'newer' then return refusal end
local state = require('experiment').state
if (state.incarnation or '') ~= incarnation then return { 'ok' } end
if revision and state.revision ~= revision then return { 'changed' } end
require('lifetime').remove()
return { 'ok' }
