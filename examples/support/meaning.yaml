# suite.yaml with all that a golden implies: no answer may contradict it.
# Its first run downloads a second model, of 328 MB.
suite: support-meaning
provider: replay
model: SmolLM2-360M-Instruct
config:
  path: samples

messages:
  - role: system
    content: "You are the support assistant of an online shop. Answer the customer in one short sentence, using only this policy: {{policy}}"
  - role: user
    content: "{{question}}"

defaults:
  min_pass_rate: 0.9
  temperature: 0.5
  max_tokens: 48
  require:
    - not_empty: true

tests: cases.yaml
