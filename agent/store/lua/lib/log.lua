-- The decision log: a list of the latest decisions with none missing, each a ticket, its outcome and any context.
-- A long log keeps only its newest rows here, and the rest in `segments`.
-- Shared by the experiments of one call.

local experiment = require('experiment')
local digits = require('numbers').digits
local ticket = require('ticket')

local state = experiment.state
local log = {}

local function key() return experiment.base .. 'log' end

function log.trim()
  if state.sealed then require('segments').trim() end
  if not state.log_size then return redis.call('UNLINK', key(), experiment.base .. 'departed_names') end
  redis.call('LTRIM', key(), '-' .. state.log_size, -1)
end

function log.rows(count, ticket_at)
  local rows, open = {}, string.char(ticket.OPEN)
  for i = 1, count do rows[i] = ticket_at(i - 1, open) end
  return rows
end

-- Call once the state counts these decisions.
function log.issued(rows)
  local length = redis.call('RPUSH', key(), unpack(rows))
  if state.segment_size and length >= tonumber(state.segment_size) then require('segments').seal() end
  if state.sealed or length > tonumber(state.log_size) then log.trim() end
end

-- The list that holds a position, or the first after it, and the position after its last row.
function log.find(position)
  if state.sealed and position < tonumber(state.sealed) then return require('segments').find(position) end
  return key(), tonumber(state.issued)
end

-- The position of the oldest row.
function log.start()
  local list, ends = log.find(0)
  return ends - redis.call('LLEN', list)
end

-- Put `change(row)` in the place of a decision's row, if that is still kept.
function log.rewrite(held, change)
  local position = ticket.full_position(held)
  local list, ends = log.find(position)
  local old = list and redis.call('LINDEX', list, digits(position - ends))
  if old and string.sub(old, 1, ticket.STAMP) == string.sub(held, 1, ticket.STAMP) then
    redis.call('LSET', list, digits(position - ends), change(old))
  end
end

-- A report is the new row, and its position says how far from the end the old one is.
function log.settled(settled)
  if state.log_units or state.context and state.next_free then return require('labels').settled(settled) end
  local list, issued, call, format = key(), tonumber(state.issued), redis.call, string.format
  local kept = call('LLEN', list)
  for i = 1, #settled do
    local each = settled[i]
    local back = (issued - each.position) % 2 ^ 32
    local there = back >= 1 and back <= kept
    if there and issued > 2 ^ 32 then -- positions have wrapped, so it may be a newer decision's row
      there = ticket.time(call('LINDEX', list, -back)) == each.time
    end
    if there then
      call('LSET', list, format('%d', -back), each.report)
    elseif state.sealed and back > kept then
      log.rewrite(each.report, function() return each.report end)
    end
  end
end

return log
