# driftstat compare on a pull request: is the changed prompt worse than that of
# the branch that it merges into? The verdict is kept in one comment.
# Copy this to .github/workflows/, as "Pipelines" in driftstat's docs/nightly.md says.
name: Compare with main

on:
  pull_request:
    # List whatever shapes the answers.
    paths: ["evals/**", "prompts/**", "**.py", "requirements.txt"]

permissions:
  contents: read
  pull-requests: write # for the comment

concurrency:
  group: compare-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compare:
    # A pull request from a fork, or from Dependabot, gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    steps:
      # This checks out the pull request merged into main, so HEAD^ is main.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with: {python-version: "3.13", cache: pip}
      - run: pip install -r requirements.txt
      # Main gets a whole checkout, so that its suites load main's own file://
      # prompts, baselines and functions. It stays inside the working folder,
      # which the paths in a file of tests cannot leave.
      - name: Compare
        uses: YOUR-ORG/driftstat/packaging/action@COMMIT
        with:
          run: |
            git worktree add --detach .driftstat/main HEAD^
            status=0
            for suite in evals/*.yaml; do
              report="report-$(basename "$suite" .yaml).html"
              if [ -f ".driftstat/main/$suite" ]; then
                driftstat compare ".driftstat/main/$suite" "$suite" --max-cost 5 --report "$report" || status=$?
              else
                driftstat eval "$suite" --max-cost 5 --report "$report" || status=$?
              fi
            done
            exit "$status"
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: comparison-${{ github.run_attempt }}
          include-hidden-files: true
          path: |
            report-*.html
            .driftstat/runs
