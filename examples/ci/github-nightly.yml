# driftstat eval every night, or on a commit whose message has [full-eval]:
# is anything worse than approved?
# Copy this to .github/workflows/, as "Pipelines" in driftstat's docs/nightly.md says.
name: Nightly evaluation

on:
  schedule:
    - cron: "17 2 * * *"
  push:
  workflow_dispatch:

permissions:
  contents: write # for the branch driftstat-history

jobs:
  eval:
    if: github.event_name != 'push' || contains(github.event.head_commit.message, '[full-eval]')
    runs-on: ubuntu-latest
    concurrency: nightly-evaluation-${{ github.ref }}
    env:
      KEEPS_HISTORY: ${{ github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with: {python-version: "3.13", cache: pip}
      - run: pip install -r requirements.txt
      - name: Evaluate
        uses: YOUR-ORG/driftstat/packaging/action@COMMIT
        with:
          run: driftstat eval evals/*.yaml --max-cost 10 --report report.html --junit results.xml
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
          TEAMS_WEBHOOK_URL: ${{ secrets.TEAMS_WEBHOOK_URL }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: nightly-${{ github.run_attempt }}
          include-hidden-files: true
          path: |
            report.html
            results.xml
            .driftstat/runs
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
        if: ${{ !cancelled() && env.KEEPS_HISTORY == 'true' }}
        with:
          name: history-${{ github.run_attempt }}
          path: history.html
