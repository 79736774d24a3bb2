-- Add a group of events to their decisions. The result is that of lib/amounts.lua.

local arrivals = require('arrivals')
local view = require('view')

local reports, -- agent/decisions/rewards/amount.py packs them
  claims, -- one for each unit whose ticket is among them
  unmatched, -- observes by unit that found no decision
  doubtful = unpack(ARGV, view.OWN) -- and those whose unit the finish may have moved

local refusal = require('presence').open()
if refusal then return refusal end
if not view.may_serve() then return view.stale() end
if claims ~= '' and not require('units').claims_hold(claims) then return view.stale() end

local ledger = require('rewards/amount/ledger')
local results, new_events, late, ambiguous = require('amounts').answer(reports, ledger)
local loss = ledger.loss or require('rewards/amount/losses').before_writing()
if loss then return { 'damaged', loss } end

local changes = ledger.changes
ledger.events.keep(new_events)
if changes[1] then
  arrivals.begin()
  ledger.write()
  require('rewards/amount/counting').count(changes, ledger.drawn)
end
arrivals.finish(changes, late, tonumber(unmatched), ambiguous, doubtful)
return view.done(results)
