# driftstat run on every push to main, and driftstat eval every night.
# Copy this to the top of your repository, as "Pipelines" in driftstat's docs/nightly.md says.
# To keep the history, allow the build service "Contribute" and "Create branch" on the repository.
trigger: [main]

schedules:
  - cron: "17 2 * * *"
    branches: {include: [main]}
    always: true

variables:
  ${{ if eq(variables['Build.Reason'], 'Schedule') }}:
    command: eval
  ${{ else }}:
    command: run

jobs:
  - job: driftstat
    pool: {vmImage: ubuntu-latest}
    # Without this, a job is cancelled after an hour.
    timeoutInMinutes: 360
    steps:
      - checkout: self
        persistCredentials: true
      - task: UsePythonVersion@0
        inputs: {versionSpec: "3.13"}
      - bash: pip install -r requirements.txt "$DRIFTSTAT_WHEEL"
        displayName: Install
      - bash: driftstat "$COMMAND" evals/*.yaml --max-cost 10 --report report.html --junit results.xml
        displayName: Test the model
        env:
          COMMAND: $(command)
          OPENAI_API_KEY: $(OPENAI_API_KEY)
          TEAMS_WEBHOOK_URL: $(TEAMS_WEBHOOK_URL)
      - task: PublishTestResults@2
        condition: always()
        inputs: {testResultsFormat: JUnit, testResultsFiles: results.xml}
      - bash: cp -r report.html .driftstat/runs "$BUILD_ARTIFACTSTAGINGDIRECTORY"
        displayName: Collect the report and the log
        condition: always()
      # A red or unfinished night is kept too.
      - bash: bash ci/save-history.sh && bash ci/report-history.sh "$BUILD_ARTIFACTSTAGINGDIRECTORY/history.html"
        displayName: Save the history, and look for decay
        condition: and(always(), eq(variables.command, 'eval'))
        env:
          TEAMS_WEBHOOK_URL: $(TEAMS_WEBHOOK_URL)
      - publish: $(Build.ArtifactStagingDirectory)
        artifact: driftstat-$(System.JobAttempt)
        condition: always()
