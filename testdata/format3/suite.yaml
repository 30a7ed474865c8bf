# Frozen: every later version must read this folder as it is.
suite: frozen
provider: command
model: good
config: {command: [sh, agent.sh]}
messages:
  - {role: system, content: file://system.txt}
  - {role: user, content: "{{prompt}}"}
defaults:
  assert: [contains: good]
  scores: {f1: {jq: .f1}}
tests:
  - {name: steady, prompt: one}
  - {name: wobbly, prompt: two}
