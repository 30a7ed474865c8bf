provider: openai
model: gpt-4o
defaults: {seed: 0, samples: 30, min_pass_rate: 0.7, assert: [contains: good]}
tests:
  - {name: perfect, prompt: perfect}
  - {name: few-errors, prompt: few-errors}
  - {name: many-errors, prompt: many-errors}
  - {name: errors-fail, prompt: many-errors, on_error: fail, min_pass_rate: 0.9}
  - {name: only-errors, prompt: only-errors}
