# An assertion that compares the providers' outputs, so the config runs whole.
prompts: ["What is the capital of {{country}}?"]
providers:
  - {id: "openai:chat:small", label: small}
  - {id: echo, label: echo}
tests:
  - vars: {country: France}
    assert:
      - {type: contains, value: Paris}
      - {type: max-score}
