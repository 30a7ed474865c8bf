# Scenarios alone, with a test's own provider and its own number of repeats.
prompts: [file://chat.json]
providers: [openai:chat:small]
defaultTest:
  vars: {style: plainly}
  assert: [{type: not-contains, value: do not know}]
scenarios:
  - config:
      - vars: {country: France, city: Paris}
      - vars: {country: Kenya, city: Nairobi}
    tests:
      - description: plain
        assert: [{type: contains, value: "{{city}}"}]
      - description: formal
        vars: {style: formally}
        options: {repeat: 2}
tests:
  - description: own provider
    provider: openai:chat:large
    vars: {country: Japan}
