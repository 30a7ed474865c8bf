provider: openai
targets:
  large: {model: gpt-4o}
  small: {model: gpt-4o-mini}
  broken: {model: broken}
defaults: {seed: 0, samples: 30, min_pass_rate: 0.7, assert: [contains: good]}
tests:
  - {name: perfect, prompt: perfect}
  - {name: good, prompt: good}
  - {name: borderline, prompt: borderline}
