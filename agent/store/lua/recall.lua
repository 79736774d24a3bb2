-- Look units up. The result has, for each, its tickets with a byte of outcome after every one.

local cohorts = require('cohorts')
local units = require('units')
local view = require('view')
local TICKET = require('ticket').SIZE

local digests = ARGV[view.OWN]
local choosing = ARGV[view.OWN + 1] == '1' -- then only the latest ticket is wanted, or the latest list
local dominant = tonumber(ARGV[view.OWN + 2]) -- chooses that one unit has made, of a worker's last few

local state = require('experiment').state

local refusal = require('presence').open()
if refusal then return refusal end
if not view.has_settings() then return view.stale() end

local result = {}
for i, tickets in ipairs(units.tickets(digests, units.DIGEST)) do
  local parts, listed = {}, choosing and state.positions and require('lists').latest(tickets)
  for at = choosing and not listed and math.max(0, #tickets - TICKET) or 0, #tickets - TICKET, TICKET do
    if not listed or listed[at] then
      local ticket = string.sub(tickets, at + 1, at + TICKET)
      parts[#parts + 1] = ticket .. string.char(cohorts.outcome(ticket))
    end
  end
  result[i] = table.concat(parts)
  if choosing and parts[1] and not listed then
    require('owners').visit(string.sub(digests, (i - 1) * units.DIGEST + 1, i * units.DIGEST), parts[1])
  end
end
if dominant > 0 then require('recent').sign('dominant', dominant, 0) end
if choosing and state.idle then require('lifetime').keep_alive() end
return view.done(result)
