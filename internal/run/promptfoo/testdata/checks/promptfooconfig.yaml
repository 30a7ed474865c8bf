# JavaScript and Python checks, a rubric, named scores and default assertions.
prompts: ["What is the capital of {{country}}?"]
providers: [openai:chat:small]
defaultTest:
  options:
    provider: openai:chat:judge
  assert:
    - {type: javascript, value: "output.length < 200", metric: brief}
tests:
  - description: in JavaScript
    vars: {country: France}
    assert: [{type: javascript, value: "file://check.cjs", metric: right}]
  - description: in Python
    vars: {country: Japan}
    assert: [{type: python, value: "file://check.py"}]
  - description: by a rubric
    vars: {country: Peru}
    assert: [{type: llm-rubric, value: Names a city.}]
