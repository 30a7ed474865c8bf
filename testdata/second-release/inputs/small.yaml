provider: openai
model: gpt-4o
defaults: {seed: 0, samples: 20, assert: [contains: good]}
tests:
  - {name: perfect, prompt: perfect, require: [not_empty: true]}
  - {name: good, prompt: good}
  - {name: weak, prompt: weak}
