-- One choose or one observe of a plain experiment, which is nearly all that a quiet one gets. It leaves
-- just what choose.lua or observe.lua would, and answers as they do, for far less work. At anything out
-- of the ordinary it writes nothing and leaves the call to them: it says `unusual`, or `unfit` if
-- the cause will last. agent/store/lone.py packs its one argument.

if string.byte(ARGV[1]) == 1 then return require('lone/choose')(KEYS[1], ARGV[1]) end
return require('lone/observe')(KEYS[1], ARGV[1])
