-- The start of every script that a worker calls with what it believes about the experiment.
-- They answer {status, now, result, snapshot}; the snapshot comes when the belief is too old.

local known_revision = ARGV[1]
local known_evidence, most_evidence, reuse_until = tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
local read_at = tonumber(ARGV[5])
local OWN = 5 -- a script's own arguments follow

if not state.format then return { 'unknown' } end

if state.next_close and tonumber(state.next_close) <= now then
  close_cohorts()
  return { 'again' }
end

local function is_current()
  local evidence = tonumber(state.evidence)
  -- After a rollback the count can climb back to the same number, with other rewards.
  if evidence == known_evidence then return tonumber(state.evidence_at or 0) <= read_at end
  return evidence > known_evidence and evidence <= most_evidence and now <= tonumber(reuse_until)
end

local function snapshot()
  return {
    state.revision,
    state.revision ~= known_revision and redis.call('GET', base .. 'record') or '',
    redis.call('GET', base .. 'counts') or '',
    tonumber(state.evidence),
    state.turn,
    redis.call('GET', base .. 'stream') or '',
  }
end

local function stale() return { 'stale', now, '', snapshot() } end

local function done(result, with_snapshot)
  if with_snapshot or not is_current() then return { 'ok', now, result, snapshot() } end
  return { 'ok', now, result }
end
