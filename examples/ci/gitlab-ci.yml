# driftstat run on every push, and driftstat eval in a scheduled pipeline.
# Copy this to .gitlab-ci.yml, as "Pipelines" in driftstat's docs/nightly.md says.
.driftstat:
  image: python:3.13
  variables:
    HF_HOME: $CI_PROJECT_DIR/.cache/huggingface
  cache:
    key: driftstat-models
    paths: [.cache/huggingface]
    when: always
  before_script:
    - pip install -r requirements.txt "$DRIFTSTAT_WHEEL"
  artifacts:
    when: always
    paths: [report.html, .driftstat/runs]
    reports: {junit: results.xml}

smoke:
  extends: .driftstat
  rules:
    - if: $CI_PIPELINE_SOURCE == "push"
  script:
    - driftstat run evals/*.yaml --report report.html --junit results.xml

nightly:
  extends: .driftstat
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  timeout: 3h
  script:
    - driftstat eval evals/*.yaml --max-cost 10 --report report.html --junit results.xml
