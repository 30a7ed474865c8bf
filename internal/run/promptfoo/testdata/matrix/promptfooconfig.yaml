# Several prompts and providers, a list of variables, and a scenario.
prompts:
  - "What is the capital of {{country}}?"
  - file://polite.txt
providers:
  - {id: "openai:chat:small", label: small}
  - {id: "openai:chat:large", label: large, config: {temperature: 0.7}}
tests:
  - description: any city
    vars:
      country: [France, Japan]
    assert: [{type: icontains, value: THE CAPITAL IS}]
scenarios:
  - config:
      - vars: {country: Peru, city: Lima}
    tests:
      - assert: [{type: contains, value: "{{city}}"}]
