-- What is left of the removed arms. `departed` is one row of counts for them all, by which the decisions
-- still add up. `departed_names` has what the log needs: a seat, the position that its arm left at, and
-- that arm's name, in an order in which a row's entry is the first after its own seat and position.

local counts = require('counts')
local experiment = require('experiment')
local ticket = require('ticket')

local base, state = experiment.base, experiment.state
local names = base .. 'departed_names'
local departed = {}

local function place(seat, position) return string.format('%04d %014d ', seat, position) end

function departed.counts(under) return redis.call('GET', (under or base) .. 'departed') or '' end

-- Outcomes that came too late for their arm. The health of the traffic is still judged by them.
function departed.settled(settled)
  local added = {}
  for _, each in ipairs(settled) do
    if not each.arm then counts.tally(added, 0, each) end
  end
  require('commands').add(base .. 'departed', added)
end

-- A seat's earlier names go once the log has no row that old.
function departed.keep_name(seat, name, has_decisions)
  local issued = tonumber(state.issued)
  local oldest = math.max(0, issued - (state.log_size or 0))
  for _, old in ipairs(redis.call('ZRANGEBYLEX', names, '[' .. place(seat, 0), '(' .. place(seat, oldest + 1))) do
    redis.call('ZREM', names, old)
  end
  if has_decisions and state.log_size then redis.call('ZADD', names, 0, place(seat, issued) .. name) end
end

-- For each of the log's rows from `start` on, its arm's name if that has been removed.
function departed.names(rows, start)
  local found, known = {}, {}
  for i, row in ipairs(rows) do
    local each, position = ticket.settled(row), start + i - 1
    local entry = known[each.seat]
    if not each.arm and not (entry and position < tonumber(string.sub(entry, 6, 19))) then
      local from, to = '[' .. place(each.seat, position + 1), '(' .. place(each.seat + 1, 0)
      entry = redis.call('ZRANGEBYLEX', names, from, to, 'LIMIT', 0, 1)[1]
      if not entry then return nil end
      known[each.seat] = entry
    end
    found[i] = each.arm and '' or string.sub(entry, 21)
  end
  return found
end

return departed
