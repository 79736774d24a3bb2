-- The decision log: a list of the latest decisions with none missing, each a ticket and its state.

local function trim_log()
  if not state.log_size then return redis.call('UNLINK', base .. 'log') end
  redis.call('LTRIM', base .. 'log', '-' .. state.log_size, -1)
end

local function log_issued(count, ticket_at)
  if not state.log_size then return end
  local rows, open = {}, string.char(OPEN)
  for i = 1, count do rows[i] = ticket_at(i - 1) .. open end
  if redis.call('RPUSH', base .. 'log', unpack(rows)) > tonumber(state.log_size) then trim_log() end
end

-- A report is the new row, and its position says how far from the end the old one is.
local function log_settled(settled)
  if not state.log_size then return end
  local key, issued = base .. 'log', tonumber(state.issued)
  local kept = redis.call('LLEN', key)
  for _, each in ipairs(settled) do
    local back = (issued - decode(each.report, 7, 10)) % 2 ^ 32
    local there = back >= 1 and back <= kept
    if there and issued > 2 ^ 32 then -- positions have wrapped, so it may be a newer decision's row
      there = decode(redis.call('LINDEX', key, -back), 1, 6) == each.time
    end
    if there then redis.call('LSET', key, -back, each.report) end
  end
end
