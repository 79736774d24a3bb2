#!/bin/sh
# Choose a headline and report a click, with curl. Run `banditd serve` first.
set -eu
agent=${BANDITD_URL:-http://127.0.0.1:8000}

post() { curl -sS "$agent$1" -H "X-API-Key: ${BANDITD_KEY:-}" -d "$2"; }

# Prints the answer, and stops unless it matches: curl itself succeeds on an HTTP error.
expect() {
    echo "$2"
    echo "$2" | grep -Eq "$1"
}

# On a second run the experiment exists, and is left as it is.
expect '"created_at"|"experiment_exists"' "$(post /experiments '{
  "name": "curl-headline", "arms": ["short", "long"],
  "feedback": "successes_only", "window_seconds": 600}')"

for visitor in visitor-1 visitor-2 visitor-3; do
    expect '"arm"' "$(post /choose '{"experiment": "curl-headline", "unit": "'$visitor'"}')"
done

# Only visitor-2 clicks. The others become failures when their ten minutes end.
expect '"status"' "$(post /observe '{"experiment": "curl-headline", "unit": "visitor-2", "reward": 1}')"
