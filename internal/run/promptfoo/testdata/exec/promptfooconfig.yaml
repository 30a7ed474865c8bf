# A program as the provider, and variables from files.
prompts: ["{{question}}"]
providers: ["exec: python3 ask.py"]
tests:
  - vars: {question: "file://questions/*.txt"}
    assert: [{type: regex, value: "capital is (Paris|Lima)"}]
