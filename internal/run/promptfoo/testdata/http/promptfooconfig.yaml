# An HTTP provider, and a sheet of tests.
prompts: ["What is the capital of {{country}}?"]
providers:
  - id: http
    config:
      url: "{{env.MODEL_URL}}/ask"
      method: POST
      headers: {Content-Type: application/json}
      body: {question: "{{prompt}}"}
      transformResponse: json.answer
outputPath: results.json
tests: file://tests.csv
