-- The start of every script that a worker calls with what it believes about the experiment.
-- They answer {status, now, result, snapshot}; the snapshot comes when the belief is too old.

local known_revision = ARGV[1]
local known_evidence, most_evidence, reuse_until = tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
local read_at, most_issued = tonumber(ARGV[5]), tonumber(ARGV[6])
local OWN = 6 -- a script's own arguments follow

if not state.format then return { 'unknown' } end

if state.next_close and tonumber(state.next_close) <= now then
  close_cohorts()
  return { 'again' }
end
if state.next_free and tonumber(state.next_free) <= now then
  free_units()
  return { 'again' }
end

local function is_current()
  local evidence, recent = tonumber(state.evidence), now <= tonumber(reuse_until)
  if state.revision ~= known_revision then return false end
  -- Under these settings, time and silence are evidence too.
  if (state.half_life or state.successes_only) and not recent then return false end
  if state.successes_only and tonumber(state.issued) > most_issued then return false end
  -- After a rollback the count can climb back to the same number, with other rewards.
  if evidence == known_evidence then return tonumber(state.evidence_at or 0) <= read_at end
  return evidence > known_evidence and evidence <= most_evidence and recent
end

local function snapshot()
  return {
    state.revision,
    state.revision ~= known_revision and redis.call('GET', base .. 'record') or '',
    redis.call('GET', base .. 'counts') or '',
    tonumber(state.evidence),
    state.turn,
    redis.call('GET', base .. 'stream') or '',
    tonumber(state.issued),
    fading_snapshot(),
    waiting_snapshot(),
  }
end

local function stale() return { 'stale', now, '', snapshot() } end

local function done(result, with_snapshot)
  if with_snapshot or not is_current() then return { 'ok', now, result, snapshot() } end
  return { 'ok', now, result }
end
