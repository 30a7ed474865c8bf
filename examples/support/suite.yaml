# A shop's support assistant, answering from one line of policy.
# It replays recorded samples, so it needs no key: see README.md beside it.
suite: support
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
  assert:
    - no_contradiction: false # saves a download of 328 MB; meaning.yaml leaves it on
  require:
    - not_empty: true

tests: cases.yaml
