-- Look units up. The result has, for each, its tickets with a byte of state after every one.

local digests = ARGV[OWN + 1]
local choosing = ARGV[OWN + 2] == '1' -- then only the latest ticket is wanted

if state.revision ~= known_revision then return stale() end

local result = {}
for i, tickets in ipairs(tickets_of(digests, DIGEST)) do
  local parts = {}
  for at = choosing and math.max(0, #tickets - TICKET) or 0, #tickets - TICKET, TICKET do
    local ticket = string.sub(tickets, at + 1, at + TICKET)
    parts[#parts + 1] = ticket .. string.char(outcome_of(ticket))
  end
  result[i] = table.concat(parts)
end
if choosing then keep_alive() end
return done(result)
