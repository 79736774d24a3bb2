-- Add a group of one guardrail's harms to their decisions. The result is that of lib/amounts.lua.

local experiment = require('experiment')
local ledger = require('harms/ledger')
local view = require('view')

local reports, claims, id, cap, tolerance = unpack(ARGV, view.OWN) -- the cap is in steps

local refusal = require('presence').open()
if refusal then return refusal end
if not view.may_serve() then return view.stale() end
if claims ~= '' and not require('units').claims_hold(claims) then return view.stale() end

ledger.open(id, tonumber(cap))
if not ledger.since then return { 'damaged', "its key 'harms' is missing" } end
local results, new_events = require('amounts').answer(reports, ledger)

ledger.events.keep(new_events)
if ledger.write() then
  require('harms/bets').settle(id, tonumber(tolerance), ledger.drawn)
  experiment.set('harmed', require('numbers').digits((experiment.state.harmed or 0) + 1))
  require('agenda').mark()
  if experiment.state.idle then require('lifetime').keep_alive() end
end
return view.done(results)
