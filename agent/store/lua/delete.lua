-- Remove an experiment, unless it is already gone or another has taken its name.

local incarnation = ARGV[1]

if state.incarnation == incarnation then remove() end
return { 'ok' }
