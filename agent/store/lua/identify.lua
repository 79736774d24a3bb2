-- The incarnation of the experiment under this name, whether it is whole or damaged.

local refusal = require('presence').refusal()
if refusal and refusal[1] ~= 'damaged' then return refusal end
return { 'ok', require('experiment').state.incarnation or '' }
