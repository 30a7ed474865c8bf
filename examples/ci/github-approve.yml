# driftstat approve, started by hand, for teams whose keys are only in CI. It
# pushes the new baselines to a branch, to be read and merged as a pull request.
# Copy this to .github/workflows/, as "Pipelines" in driftstat's docs/nightly.md says.
name: Approve

on:
  workflow_dispatch:
    inputs:
      filter:
        description: Approve only the cases whose name matches this pattern

permissions:
  contents: write

jobs:
  approve:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with: {python-version: "3.13", cache: pip}
      - run: pip install -r requirements.txt
      - name: Approve
        uses: YOUR-ORG/driftstat/packaging/action@COMMIT
        with:
          run: driftstat approve evals/*.yaml --filter "$FILTER" --max-cost 10 --report report.html
        env:
          FILTER: ${{ inputs.filter }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - name: Push the baselines
        run: |
          git add evals/*.baseline.json
          git -c user.name=driftstat -c user.email=driftstat@localhost commit -m "Approve the evals"
          git push origin "HEAD:refs/heads/approve-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: approval-${{ github.run_attempt }}
          include-hidden-files: true
          path: |
            report.html
            .driftstat/runs
