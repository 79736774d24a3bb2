-- The first names of one shard in a range: `count` lasting ones, and as many fleeting ones.

local names = require('names')

local from, to, count, most_work = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])

if not names.catch_up(most_work) then return { 'behind' } end
return { 'ok', names.first(from, to, count) }
