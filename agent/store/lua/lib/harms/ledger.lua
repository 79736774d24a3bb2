-- One guardrail's harms, for lib/amounts.lua. A decision's entry is its total, the total that is credited
-- to its draw, how many events it has had (1 byte), and the event with no id, if any. `harms` has four
-- sums for each arm: the total, what counts, the decisions over the cap, and those over 0.

local cohorts = require('cohorts')
local experiment = require('experiment')
local keys = require('harms/keys')
local money = require('rewards/amount/money')
local numbers = require('numbers')
local ticket = require('ticket')

local NOTHING, sub = money.ZERO .. money.ZERO .. '\0', string.sub
local sums_key = experiment.base .. 'harms'
local ledger = { events = keys.events, fields = require('events').fields, drawn = {} }
local decisions, added, id, cap = {}, {}, nil, nil

function ledger.open(its_id, its_cap)
  id, cap = its_id, its_cap
  ledger.since = tonumber(redis.call('HGET', sums_key, id .. ':since') or '')
end

function ledger.decision(held)
  local stamp = sub(held, 1, ticket.STAMP)
  if not decisions[stamp] then
    local stored = redis.call('HGET', (keys.ledger(held)), stamp .. id) or NOTHING
    decisions[stamp] = {
      held = held, arm = ticket.settled(held).arm, stored = stored, outcome = cohorts.outcome(held),
      total = sub(stored, 1, 10), credit = sub(stored, 11, 20), events = string.byte(stored, 21), unnamed = sub(stored, 22),
    }
  end
  return decisions[stamp]
end

local function counted(total) return math.min(math.max(money.steps(total), 0), cap) end

local function tally(sums, total, sign)
  local steps = money.steps(total)
  for i, term in ipairs({ steps, counted(total), steps > cap and 1 or 0, steps > 0 and 1 or 0 }) do
    numbers.tally(sums, i, sign * term)
  end
end

-- A harm is also credited to the draws that steering moved its unit from, which would otherwise look harmless.
function ledger.add(decision, amount)
  local each, before = ticket.settled(decision.held), decision.total
  decision.total, decision.events = money.sum(before, amount), decision.events + 1
  if each.arm and each.time >= ledger.since then
    added[each.arm] = added[each.arm] or {}
    tally(added[each.arm], before, -1)
    tally(added[each.arm], decision.total, 1)
  end
  local chain = experiment.state.next_free and require('owners').draws(decision.held) or { decision.held }
  for _, held in ipairs(chain) do
    local draw, change = ledger.decision(held), ticket.settled(held)
    if draw.outcome ~= ticket.CANCELLED then
      change.before, draw.credit = counted(draw.credit) / cap, money.sum(draw.credit, amount)
      change.after = counted(draw.credit) / cap
      if change.arm then ledger.drawn[#ledger.drawn + 1] = change end
    end
  end
  return each
end

-- Whether there was anything to write.
function ledger.write()
  for stamp, each in pairs(decisions) do
    local entry = each.total .. each.credit .. string.char(each.events) .. each.unnamed
    if entry ~= each.stored then
      local key, ends = keys.ledger(each.held)
      redis.call('HSET', key, stamp .. id, entry)
      if each.events > 0 then redis.call('HSET', key, stamp, '') end
      experiment.expire(key, ends)
    end
  end
  for arm, terms in pairs(added) do
    local field = id .. ':' .. numbers.digits(arm)
    local sums = numbers.parsed(redis.call('HGET', sums_key, field))
    for i, term in ipairs(terms) do sums[i] = (sums[i] or 0) + term end
    redis.call('HSET', sums_key, field, numbers.joined(sums))
  end
  return ledger.drawn[1] ~= nil
end

return ledger
