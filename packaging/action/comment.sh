#!/usr/bin/env bash
# Puts the file $REPORT in the comment called $NAME on $PULL_REQUEST, which it adds if there is none.
# A comment that cannot be written is a warning: the verdict is the exit code of the step before.
set -euo pipefail
trap 'echo "::warning::Cannot write the comment; give the job the permission pull-requests: write."; exit 0' ERR

api() {
  curl --silent --show-error --fail --max-time 60 --header "Accept: application/vnd.github+json" \
    --header "Authorization: Bearer $TOKEN" "${@:2}" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$1"
}

mark="<!-- driftstat comment: $NAME -->"
id=""
for ((page = 1; ; page++)); do
  comments=$(api "$PULL_REQUEST/comments?per_page=100&page=$page")
  id=$(jq --arg mark "$mark" 'first(.[] | select(.body // "" | startswith($mark)) | .id)' <<<"$comments")
  if [ -n "$id" ] || [ "$(jq length <<<"$comments")" -lt 100 ]; then
    break
  fi
done

# GitHub takes 65,536 characters. A longer report loses whole lines from its end.
body=$(jq --null-input --arg mark "$mark" --rawfile report "$REPORT" \
  --arg run "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" '
  (if ($report | length) > 60000 then $report[:60000] | split("\n")[:-1] + ["", "…"] | join("\n") else $report end)
  | {body: "\($mark)\n\(.)\n\n[The whole run](\($run))"}')
if [ -n "$id" ]; then
  api "comments/$id" --request PATCH --data-binary @- <<<"$body" >/dev/null
else
  api "$PULL_REQUEST/comments" --data-binary @- <<<"$body" >/dev/null
fi
