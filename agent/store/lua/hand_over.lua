-- Give each unit that has no decision the one of its previous unit, which keeps it too. The result is
-- how many were given.

local experiment = require('experiment')
local holdings = require('holdings')
local labels = require('labels')
local units = require('units')
local view = require('view')

local pairs_of_units, -- a unit's hash, and then its previous unit's
  unit_ids = unpack(ARGV, view.OWN) -- with `log_units`, one for each pair

local state, DIGEST, sub = experiment.state, units.DIGEST, string.sub

local refusal = require('presence').open()
if refusal then return refusal end
if not view.may_serve() then return view.stale() end

local function current(digest) return holdings.current(units.tickets(digest, DIGEST)[1]) end

local function give(held, digest, id, previous)
  local key = units.newest()
  units.append(key, digest, held)
  units.written(key)
  if require('rewards').TAKES_MANY_EVENTS then
    require('owners').keep(held, previous)
    experiment.set('handed', '1')
  end
  if state.log_size and (state.log_units or state.context) then
    require('log').rewrite(held, function(row)
      local plain, _, _, observed = labels.split(row)
      return labels.join(plain, id, digest, observed)
    end)
  end
end

local given, next_id = 0, labels.reader(unit_ids)
for at = 0, #pairs_of_units - 1, 2 * DIGEST do
  local digest, previous = sub(pairs_of_units, at + 1, at + DIGEST), sub(pairs_of_units, at + DIGEST + 1, at + 2 * DIGEST)
  local id = next_id()
  for _, held in ipairs(current(digest)[1] and {} or current(previous)) do
    give(held, digest, id, previous)
    given = given + 1
  end
end
return view.done(given)
