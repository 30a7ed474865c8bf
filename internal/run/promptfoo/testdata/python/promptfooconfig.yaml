# A provider and tests in Python, and a hook that changes each test.
prompts: ["{{tone}} What is the capital of {{country}}?"]
providers: [file://provider.py]
extensions: ["file://hooks.cjs:hook"]
tests: file://tests.py:generate
