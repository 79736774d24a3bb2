-- Look through `count` lasting names of one shard in a range, and as many fleeting ones. For each of
-- the two lists the result has those that are wanted, and the last one seen if more may follow.

local commands = require('commands')
local names = require('names')

local from, to, count, most_work = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local text, -- a part of the name or of the description, as agent/store/search.py folds it
  tags, -- that it must all have, each as it stands in `about`, with a zero byte between them
  with_units = unpack(ARGV, 5) -- 1 for those that may hold something of a unit

local shard, find = string.match(KEYS[1], '^(.*}:)'), string.find

local function may_hold_units(name)
  local state = commands.lenient('HMGET', shard .. name .. ':state', 'format', 'next_free', 'logged_units', 'context')
  return not state[1] or state[2] or state[3] or state[4]
end

local function is_wanted(name)
  if with_units == '1' then return may_hold_units(name) end
  local is_named = find(string.lower(name), text, 1, true)
  if is_named and tags == '' then return true end
  local about = commands.lenient('GET', shard .. name .. ':about')
  if type(about) ~= 'string' then return false end
  for tag in string.gmatch(tags, '%Z+') do
    if not find(about, tag, 1, true) then return false end
  end
  return is_named or find(about, text, (find(about, '\0', 1, true) or 0) + 1, true)
end

if not names.catch_up(most_work) then return { 'behind' } end
local reply = { 'ok' }
for _, seen in ipairs({ names.first(from, to, ARGV[3]) }) do
  local wanted = {}
  for _, name in ipairs(seen) do
    if is_wanted(name) then wanted[#wanted + 1] = name end
  end
  reply[#reply + 1] = { wanted, seen[count] or '' }
end
return reply
