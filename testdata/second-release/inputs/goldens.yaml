provider: openai
model: gpt-4o
embedder: {provider: openai, model: words}
defaults: {seed: 0, assert: [contains: good]}
tasks:
  fact: {min_pass_rate: 0.8}
tests:
  - {name: perfect, task: fact, prompt: perfect, golden: A good answer about apples.}
  - {name: good, task: fact, prompt: good, golden: [A good answer about quick foxes., Good jumping foxes.]}
  - {name: typed, prompt: perfect, golden: A good answer about apples., similarity: 0.6}
  - {name: adopted, prompt: perfect}
