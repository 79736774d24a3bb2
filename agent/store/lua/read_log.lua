-- A page of the log, from a position or from the oldest row that is left.

local experiment = require('experiment')
local digits = require('numbers').digits
local view = require('view')

local position, count = tonumber(ARGV[view.OWN]), tonumber(ARGV[view.OWN + 1])

local state = experiment.state

local refusal = require('presence').open()
if refusal then return refusal end

local issued = tonumber(state.issued)

-- The list that holds a position, or the first after it, and the position after its last row.
local function find(at)
  if state.sealed and at < tonumber(state.sealed) then return require('segments').find(at) end
  return experiment.base .. 'log', issued
end

local first_list, first_ends = find(0)
local oldest = first_ends - redis.call('LLEN', first_list)
local start, rows = math.max(position, oldest), {}
local stop = math.min(start + count, issued)
while start + #rows < stop do
  local at = start + #rows
  local list, ends = find(at)
  local wanted = math.min(stop, ends) - at
  local part = redis.call('LRANGE', list, digits(at - ends), digits(at - ends + wanted - 1))
  if #part ~= wanted then return { 'damaged', 'its log has a gap' } end
  for _, row in ipairs(part) do rows[#rows + 1] = row end
end
local names = state.roster and require('departed').names(rows, start)
if state.roster and not names then return { 'damaged', "its key 'departed_names' is not whole" } end
return view.done({ oldest, issued, start, rows, names })
