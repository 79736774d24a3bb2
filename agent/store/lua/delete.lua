-- Remove an experiment, unless another has taken its name.

local incarnation = ARGV[1] -- empty if it has lost its state, or is already gone

local refusal = require('presence').refusal()
if refusal and refusal[1] == 'newer' then return refusal end
if (require('experiment').state.incarnation or '') == incarnation then require('lifetime').remove() end
return { 'ok' }
