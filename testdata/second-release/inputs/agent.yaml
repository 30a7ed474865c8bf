provider: http
model: steady
defaults: {seed: 0, samples: 20, assert: [contains: good, uses_tool: SEARCH]}
tests:
  - {name: perfect, prompt: perfect}
  - {name: good, prompt: good}
