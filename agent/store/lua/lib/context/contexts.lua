-- Joins each outcome to its decision's context. `contexts:C` keeps an entry for each decision of
-- cohort C, by its position. An entry is text that a worker wrote, which starts with the decision's seat.

local cohorts = require('cohorts')
local commands = require('commands')
local experiment = require('experiment')
local lessons = require('context/lessons')
local ticket = require('ticket')

local state, sub = experiment.state, string.sub
local contexts = {}

-- Call once the state counts these decisions. Gives their rows for the log.
function contexts.issued(lines, cohort, ticket_at)
  local fields, rows, stamps, n = {}, {}, {}, 0
  local open = string.char(ticket.OPEN) .. require('rewards').UNSETTLED
  for entry in string.gmatch(lines, '[^\n]+') do
    local held = ticket_at(n)
    n = n + 1
    fields[2 * n - 1], fields[2 * n] = sub(held, 7, ticket.STAMP), entry
    rows[n] = held .. open .. entry
    if state.successes_only then stamps[n] = sub(held, 1, ticket.STAMP) end
    lessons.add(held, ticket.NEVER_ISSUED, ticket.OPEN, 0, 0, entry)
  end
  local key = cohorts.contexts_key(cohort)
  commands.in_parts('HSET', key, fields)
  if state.successes_only then
    -- Silence has yet to be taught from them, so they must outlast a time with no requests.
    require('context/silence').wait(stamps)
    if state.idle then experiment.expire(key) end
  else
    experiment.expire(key, cohorts.closing_time(cohort) + 1000)
  end
  lessons.write()
  return rows
end

-- Teach each outcome, and put its context back on the report that becomes its row in the log.
function contexts.settled(settled)
  local rewards, lost = require('rewards'), 0
  local is_final = not (state.successes_only or rewards.TAKES_MANY_EVENTS)
  for _, each in ipairs(settled) do
    local key, field = cohorts.contexts_key(cohorts.at(each.time)), sub(each.report, 7, ticket.STAMP)
    local entry, is_cancel = redis.call('HGET', key, field), each.outcome == ticket.CANCELLED
    if not entry then
      lost = lost + 1
    else
      if not is_cancel then
        local before, after = rewards.change(each)
        lessons.add(each.report, each.was or ticket.OPEN, each.outcome, before, after, entry)
      elseif state.successes_only and require('context/silence').has_taught(each.report) then
        lessons.add(each.report, lessons.TRIED, ticket.CANCELLED, 0, 0, entry)
      end
      if is_final or is_cancel then redis.call('HDEL', key, field) end
      each.report = each.report .. entry
    end
  end
  lessons.write()
  if lost > 0 then require('recent').sign('contextless', lost, #settled) end
end

return contexts
