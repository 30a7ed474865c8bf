provider: openai
model: gpt-4o
defaults: {seed: 100, samples: 20}
tests:
  - {name: required-holds, tags: [healthy], prompt: perfect, min_pass_rate: 0.7, require: [contains: good]}
  - {name: required-broken, prompt: weak, require: [contains: good], assert: [not_empty: true]}
  - {name: one-holds, tags: [healthy], prompt: perfect, min_pass_rate: 1, assert: [contains: good]}
  - {name: one-broken, prompt: weak, min_pass_rate: 1, assert: [contains: good]}
  - {name: zero, tags: [healthy], prompt: broken, min_pass_rate: 0, require: [not_empty: true], assert: [contains: good]}
  - {name: retried, prompt: second-try, retry: 2, min_pass_rate: 0.3, assert: [contains: good]}
  - name: turns
    min_pass_rate: 0.7
    turns: [{prompt: perfect, assert: [contains: apples]}, good]
    assert: [contains: good]
