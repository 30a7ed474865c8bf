# yaml-language-server: $schema=driftstat.schema.json
#
#   driftstat approve FILE   once: record how each case behaves when all is well
#   driftstat run     FILE   on each commit: is anything broken?
#   driftstat eval    FILE   each night: is anything worse than approved?
suite: example

# echo answers "stub: " and the prompt, so this runs with no key.
# To test a real model, replace it with one of these:
#
#   provider: openai        # reads OPENAI_API_KEY
#   model: gpt-6-luna
#
#   provider: anthropic     # reads ANTHROPIC_API_KEY
#   model: claude-haiku-5-5
#
#   provider: python        # or node: your own function; see driftstat init --python
#   config: {function: app.py:answer}
provider: echo

defaults:
  min_pass_rate: 0.9        # a case that is approved below this is listed as weak
  timeout: 30s

tests:
  - name: greets
    prompt: Say hello.
    assert:                 # a sample passes when all of these hold
      - contains: hello
      - max_words: 50
    require:                # a single violation fails the case
      - not_empty: true

  - name: remembers-the-order
    messages:
      - {role: user, content: My order number is 4711.}
      - {role: assistant, content: "Thanks, noted."}
      - {role: user, content: Is 4711 the number that I gave you?}
    assert:
      - contains: "4711"
      - latency_ms: "<10000"
    # A golden also holds each answer to its meaning; driftstat approve sets how closely.
    # golden: Yes, your order number is 4711.
