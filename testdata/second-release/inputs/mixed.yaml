provider: openai
model: gpt-4o
defaults: {seed: 0, assert: [contains: good]}
tests:
  - {name: perfect, tags: [healthy], prompt: perfect}
  - {name: good, tags: [healthy], prompt: good}
  - {name: borderline, prompt: borderline}
  - {name: weak, prompt: weak}
  - {name: broken, prompt: broken}
