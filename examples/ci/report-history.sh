#!/usr/bin/env bash
# Writes the history in .driftstat/history to an HTML file, by default history.html,
# and tells Slack and Teams if a case has decayed. A night that merely failed is
# not sent again, as driftstat eval has told of it.
set -euo pipefail

verdict=$(driftstat history .driftstat/history --json --report "${1:-history.html}" | jq -r .verdict)
echo "The history is $verdict."
if [ "$verdict" = decayed ]; then
  # The job's summary already has the history from the first command.
  GITHUB_STEP_SUMMARY="" driftstat history .driftstat/history --notify
fi
