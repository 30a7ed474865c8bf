provider: command
model: good
config: {command: [sh, agent.sh]}
judge: {provider: command, config: {command: [sh, judge.sh]}}
tests:
  - {name: polite, prompt: one, assert: [rubric: Is polite.]}
