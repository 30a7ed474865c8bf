provider: openai
model: gpt-4o
defaults: {seed: 0, samples: 60, min_pass_rate: 0.7, assert: [contains: good]}
tests:
  - {name: in-time, prompt: perfect, assert: [latency_ms: {p50: "<100000", p95: "<110000"}]}
  - {name: too-slow, prompt: perfect, assert: [latency_ms: {p95: "<0.001"}]}
  - {name: too-few, prompt: perfect, samples: 12, assert: [latency_ms: {p95: "<100000"}]}
