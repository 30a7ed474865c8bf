# Later tests use the outputs of earlier ones, so the config runs whole.
prompts: ["{% for turn in _conversation %}You said: {{turn.output}} {% endfor %}{{question}}"]
providers: [openai:chat:small]
tests:
  - description: greeting
    vars: {question: Say hello.}
    options: {storeOutputAs: greeting}
    assert: [{type: contains, value: Hello}]
  - description: capital
    vars: {question: "After {{greeting}}, what is the capital of Kenya?"}
    assert: [{type: contains, value: Nairobi}]
