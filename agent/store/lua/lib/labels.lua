-- A row of the log may end in a label: its unit's id, when it was last observed (6 bytes), the unit's
-- hash (12), and the id's length (2). LABELLED is then added to its outcome. Without `log_units` only a
-- row with a context has one, with the hash alone, by which an erasure finds it.
-- Shared by the experiments of one call.

local log = require('log')
local numbers = require('numbers')
local ticket = require('ticket')
local now = require('clock').now

local state, sub = require('experiment').state, string.sub
local LABELLED, OUTCOME, FIXED, CLAIM = 128, ticket.SIZE + 1, 20, 24
local NEVER, NOBODY = string.rep('\0', 6), string.rep('\0', 12)
local labels = { HASH_AT = -14 }

local function with_outcome(row, change, last)
  return sub(row, 1, OUTCOME - 1) .. string.char(string.byte(row, OUTCOME) + change) .. sub(row, OUTCOME + 1, last)
end

-- The row without its label, and then the label's parts.
function labels.split(row)
  if string.byte(row, OUTCOME) < LABELLED then return row, '', NOBODY, NEVER end
  local plain = #row - FIXED - numbers.u16(row, #row - 1)
  return with_outcome(row, -LABELLED, plain), sub(row, plain + 1, -FIXED - 1), sub(row, -14, -3), sub(row, -FIXED, -15)
end

function labels.join(plain, id, hash, observed)
  if not state.log_units then id, observed = '', NEVER end
  hash = hash or NOBODY
  if (hash == NOBODY or id == '' and not state.context) and observed == NEVER then return plain end
  return with_outcome(plain, LABELLED, -1) .. id .. observed .. hash .. numbers.encode(#id, 2)
end

-- Gives one at a time the ids that a worker has packed, each behind its length.
function labels.reader(ids)
  local at = 1
  return function()
    if at > #ids then return '' end
    local first = at + 2
    at = first + numbers.u16(ids, at)
    return sub(ids, first, at - 1)
  end
end

-- `ids` has one for each claim, or none.
function labels.issued(rows, claims, ids)
  local next_id = labels.reader(ids)
  for at = 0, #claims - CLAIM, CLAIM do
    local i = numbers.u16(claims, at + 23) + 1
    rows[i] = labels.join(rows[i], next_id(), sub(claims, at + 1, at + 12), NEVER)
  end
end

function labels.settled(settled)
  local observed = numbers.encode(now, 6)
  for _, each in ipairs(settled) do
    log.rewrite(each.report, function(old)
      local _, id, hash = labels.split(old)
      return labels.join(each.report, id, hash, observed)
    end)
  end
end

return labels
