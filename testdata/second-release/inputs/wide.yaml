provider: openai
model: gpt-4o
defaults: {assert: [contains: good]}
tests:
  - {name: perfect-1, prompt: perfect, seed: 1000}
  - {name: perfect-2, prompt: perfect, seed: 2000}
  - {name: perfect-3, prompt: perfect, seed: 3000}
  - {name: perfect-4, prompt: perfect, seed: 4000}
  - {name: perfect-5, prompt: perfect, seed: 5000}
  - {name: perfect-6, prompt: perfect, seed: 6000}
  - {name: perfect-7, prompt: perfect, seed: 7000}
  - {name: perfect-8, prompt: perfect, seed: 8000}
  - {name: perfect-9, prompt: perfect, seed: 9000}
  - {name: perfect-10, prompt: perfect, seed: 10000}
  - {name: good-11, prompt: good, seed: 11000}
  - {name: good-12, prompt: good, seed: 12000}
  - {name: good-13, prompt: good, seed: 13000}
  - {name: good-14, prompt: good, seed: 14000}
  - {name: good-15, prompt: good, seed: 15000}
  - {name: good-16, prompt: good, seed: 16000}
  - {name: borderline-17, prompt: borderline, seed: 17000}
  - {name: borderline-18, prompt: borderline, seed: 18000}
  - {name: borderline-19, prompt: borderline, seed: 19000}
  - {name: borderline-20, prompt: borderline, seed: 20000}
  - {name: weak-21, prompt: weak, seed: 21000}
  - {name: weak-22, prompt: weak, seed: 22000}
  - {name: weak-23, prompt: weak, seed: 23000}
  - {name: broken-24, prompt: broken, seed: 24000}
