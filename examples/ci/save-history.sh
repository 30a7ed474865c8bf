#!/usr/bin/env bash
# Adds a summary of each log in .driftstat/runs to the branch driftstat-history on
# origin, and brings the earlier ones into .driftstat/history. A summary has counts
# and measures, and no output. Unlike a cache or an artifact, a branch does not
# expire. The checkout and its index are left alone.
set -euo pipefail
branch=refs/heads/driftstat-history

driftstat history --save .driftstat/history
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The push is refused if another job has added a night since the fetch.
for _ in 1 2 3; do
  parent=""
  listing=$(git ls-remote origin "$branch")
  if [ -n "$listing" ]; then
    git fetch --quiet origin "$branch"
    parent=$(git rev-parse FETCH_HEAD)
    git archive "$parent" | tar -x --skip-old-files -C .driftstat/history
  fi

  GIT_INDEX_FILE="$scratch/index" git --work-tree=.driftstat/history add --all --force
  if [ -z "$(GIT_INDEX_FILE="$scratch/index" git ls-files)" ]; then
    echo "There is no run to save."
    exit 0
  fi
  tree=$(GIT_INDEX_FILE="$scratch/index" git write-tree)
  commit=$(git -c user.name=driftstat -c user.email=driftstat@localhost \
    commit-tree "$tree" ${parent:+-p "$parent"} -m "Add the runs of $(date -u +%F)")
  if git push --quiet origin "$commit:$branch"; then
    exit 0
  fi
done
echo "Cannot push to $branch; allow this job to write to the repository." >&2
exit 1
