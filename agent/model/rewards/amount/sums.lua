-- What Redis sums for amounts: all that it does for binary rewards, about conversion, and the money.

local conversion = require('rewards/binary')
local experiment = require('experiment')

local base, state = experiment.base, experiment.state
local MONEY = 'amount:' -- before the money's fields in `faded`
local amount = {
  issued = conversion.issued,
  TAKES_MANY_EVENTS = true,
  UNSETTLED = '\0\0\0\0\0\0\0\0\0\0',
  TOTALS = { arms = 'amounts', history = 'past_amounts', lift = 'lift_amounts', verdict = 'moments', bytes = 96 },
}

function amount.change(each)
  local counted = require('rewards/amount/money').counted
  return counted(each.before), counted(each.after)
end

-- Those of what counts, in steps, and of its squares.
function amount.faded_fields(arm) return MONEY .. 2 * arm, MONEY .. 2 * arm + 1 end

function amount.fields_of_an_arm() return { [''] = conversion.fields_of_an_arm()[''], [MONEY] = 2 } end

function amount.lifetime_totals()
  local totals = conversion.lifetime_totals()
  for arm, sums in pairs(require('rewards/amount/totals').by_arm()) do
    local counted, squares = amount.faded_fields(arm)
    totals[counted], totals[squares] = unpack(sums)
  end
  return totals
end

function amount.sums()
  local fading, waiting = unpack(conversion.sums())
  local fields, of_conversion, of_money = fading[4] or {}, {}, {}
  for i = 1, #fields, 2 do
    local field, found = string.gsub(fields[i], MONEY, '')
    local list = found > 0 and of_money or of_conversion
    list[#list + 1], list[#list + 2] = field, fields[i + 1]
  end
  if state.half_life then fading[4] = of_conversion end
  local follow_ups = state.successes_only and redis.call('GET', base .. 'follow_ups') or ''
  return { fading, waiting, redis.call('GET', base .. 'amounts') or '', of_money, follow_ups }
end

function amount.kept()
  return {
    require('rewards/amount/moments').settled(),
    redis.call('GET', base .. 'lift_amounts') or '',
    redis.call('HGETALL', base .. 'past_amounts'),
  }
end

return amount
