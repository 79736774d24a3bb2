-- What Redis sums for a ranking: all that it does for binary rewards, with a cell in the place of an arm.
-- An arm's cells are its positions in turn. `cells` has a row of counts for each.

local binary = require('rewards/binary')
local commands = require('commands')
local counts = require('counts')
local experiment = require('experiment')
local numbers = require('numbers')
local ticket = require('ticket')

local key, state = experiment.base .. 'cells', experiment.state
local POSITIONS, BODY = tonumber(state.positions), ticket.SIZE - ticket.STAMP
local ranked = { kept = binary.kept }

function ranked.issued(_, spare_buckets, bodies)
  local kinds, by_cell, added = {}, {}, {}
  -- The seat, and the half of the weight that tells positions apart.
  for at = 0, #bodies - 1, BODY do numbers.tally(kinds, numbers.u32(bodies, at + 7) % (ticket.ARMS * 65536), 1) end
  for kind, count in pairs(kinds) do
    local seat, position = math.floor(kind / 65536), ticket.float(math.floor(kind / 256) % 256, kind % 256, 0, 0)
    local cell = (state.roster and require('roster').row(seat) or seat) * POSITIONS + position - 1
    by_cell[cell], added[cell * counts.WIDTH + counts.DECISIONS] = count, count
  end
  commands.add(key, added)
  binary.issued(by_cell, spare_buckets)
end

function ranked.settled(settled)
  local by_cell, added, is_timed = {}, {}, binary.is_timed()
  for i, each in ipairs(settled) do
    local cell = each.arm * POSITIONS + ticket.weight(each.report) - 1
    if is_timed then by_cell[i] = { arm = cell, outcome = each.outcome, time = each.time, occurred = each.occurred } end
    counts.tally(added, cell, each)
  end
  commands.add(key, added)
  binary.settled(by_cell, {})
end

function ranked.fields_of_an_arm() return { [''] = POSITIONS * binary.fields_of_an_arm()[''] } end

function ranked.lifetime_totals() return binary.lifetime_totals('cells') end

function ranked.sums()
  local sums = binary.sums()
  sums[3] = redis.call('GET', key) or ''
  return sums
end

return ranked
