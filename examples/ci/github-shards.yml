# driftstat eval every night, in four shards. Use it in place of github-nightly.yml.
# Copy this to .github/workflows/, as "Pipelines" in driftstat's docs/nightly.md says.
name: Nightly evaluation

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with: {python-version: "3.13", cache: pip}
      - run: pip install -r requirements.txt
      # The verdict is for the merge to give, and only bad input (exit 2) fails a shard. The budget is each shard's own.
      - name: Evaluate a shard
        uses: YOUR-ORG/driftstat/packaging/action@COMMIT
        with:
          run: |
            driftstat eval evals/*.yaml --shard "$SHARD/$SHARDS" --max-cost 5 --out "shard-$SHARD.jsonl" ||
              [[ $? == [13] ]]
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      # An unfinished log is kept too: its samples are paid for.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.jsonl
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write # for the branch driftstat-history
    env:
      KEEPS_HISTORY: ${{ github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
      - name: Merge
        uses: YOUR-ORG/driftstat/packaging/action@COMMIT
        with:
          run: |
            mkdir -p .driftstat/runs
            driftstat merge shard-*.jsonl --report report.html --junit results.xml \
              --out ".driftstat/runs/night-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT.jsonl"
        env:
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
          TEAMS_WEBHOOK_URL: ${{ secrets.TEAMS_WEBHOOK_URL }}
      # A red or unfinished night is kept too. Other branches stay out of the history.
      - name: Save the history
        if: always() && env.KEEPS_HISTORY == 'true'
        run: bash ci/save-history.sh
      - name: Look for decay
        if: ${{ !cancelled() && env.KEEPS_HISTORY == 'true' }}
        run: bash ci/report-history.sh
        env:
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
          TEAMS_WEBHOOK_URL: ${{ secrets.TEAMS_WEBHOOK_URL }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: nightly-${{ github.run_attempt }}
          path: |
            report.html
            results.xml
            history.html
