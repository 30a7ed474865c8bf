# Transforms of variables and outputs, with weights and a threshold.
prompts: ["What is the capital of {{country}}?"]
providers: [openai:chat:small]
defaultTest:
  options:
    transformVars: "({country: vars.codes.map((code) => ({fr: 'France', jp: 'Japan', pe: 'Peru'})[code])})"
    transform: output.toUpperCase()
tests:
  - description: one
    vars:
      codes: [pe]
    threshold: 0.6
    assert:
      - {type: contains, value: LIMA, weight: 3}
      - {type: contains, value: never said, weight: 1}
  - description: two
    vars:
      codes: [fr]
    options: {prefix: "Think. "}
    assert:
      - {type: starts-with, value: PARIS, transform: "output.split('IS ').slice(1).join('IS ')"}
