provider: openai
model: gpt-4o
min_suite_pass_rate: 0.8
defaults: {samples: 8, min_pass_rate: 0, assert: [contains: good]}
tests:
  - {name: c1, prompt: good, seed: 100}
  - {name: c2, prompt: good, seed: 200}
  - {name: c3, prompt: good, seed: 300}
  - {name: c4, prompt: good, seed: 400}
  - {name: c5, prompt: good, seed: 500}
  - {name: c6, prompt: good, seed: 600}
  - {name: c7, prompt: good, seed: 700}
  - {name: c8, prompt: good, seed: 800}
  - {name: c9, prompt: good, seed: 900}
  - {name: c10, prompt: good, seed: 1000}
  - {name: c11, prompt: good, seed: 1100}
  - {name: c12, prompt: good, seed: 1200}
