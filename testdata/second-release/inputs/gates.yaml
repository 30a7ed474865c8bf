provider: openai
model: gpt-4o
defaults: {seed: 0, samples: 30, min_pass_rate: 0.7, assert: [contains: good]}
tests:
  - {name: statistical, prompt: perfect, gate: statistical}
  - {name: adaptive, prompt: good, gate: adaptive}
  - {name: observed, prompt: borderline, gate: observed}
  - {name: untyped, prompt: perfect}
