provider: openai
model: gpt-4o
embedder: {provider: openai, model: words}
defaults: {seed: 0, samples: 20}
tests:
  - {name: apples, prompt: perfect, golden: A good answer about apples., similarity: 0.3, assert: [no_contradiction: true]}
