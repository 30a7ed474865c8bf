#!/usr/bin/env bash
# Runs $COMMANDS, and keeps the Markdown reports that driftstat writes for the job's summary, for the comment.
set -euo pipefail

report=$(mktemp "$RUNNER_TEMP/driftstat-report.XXXXXX")
status=0
GITHUB_STEP_SUMMARY=$report bash -eo pipefail -c "$COMMANDS" || status=$?
if [ "$status" -ne 0 ] && [ ! -s "$report" ]; then
  # An earlier commit's verdict must not be left standing in the comment.
  echo "**driftstat gave no result** (exit code $status). The job's log says why." >"$report"
fi
cat "$report" >>"$GITHUB_STEP_SUMMARY"

echo "exit-code=$status" >>"$GITHUB_OUTPUT"
if [ -s "$report" ]; then
  echo "report=$report" >>"$GITHUB_OUTPUT"
fi
models=$(find ~/.cache/huggingface/hub -path '*/snapshots/*' 2>/dev/null | sort || true)
if [ -n "$models" ]; then
  echo "models=driftstat-models-$(git hash-object --stdin <<<"$models")" >>"$GITHUB_OUTPUT"
fi
exit "$status"
