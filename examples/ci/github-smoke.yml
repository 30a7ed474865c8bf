# driftstat run on every push: is anything broken?
# Copy this to .github/workflows/, as "Pipelines" in driftstat's docs/nightly.md says.
name: Smoke tests

on: push

permissions:
  contents: read

jobs:
  smoke:
    # Dependabot's pushes get no secrets.
    if: github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with: {python-version: "3.13", cache: pip}
      - run: pip install -r requirements.txt
      - name: Run
        uses: YOUR-ORG/driftstat/packaging/action@COMMIT
        with:
          run: driftstat run evals/*.yaml --report report.html --junit results.xml
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: smoke-${{ github.run_attempt }}
          path: |
            report.html
            results.xml
