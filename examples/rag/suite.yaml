suite: help-desk
provider: python
config: {function: app.py:answer}

# The application's own prompt file. Sending it from here puts its text in the
# run's log, so that reports can say when it changed.
messages:
  - {role: system, content: "file://prompt.txt"}
  - {role: user, content: "{{question}}"}

tasks:
  answerable:
    assert:
      - context_contains: "{{fact}}"   # retrieval found the fact
      - contains: "{{fact}}"           # the answer gives it,
      - contains: "[{{source}}]"       # cites its document,
      - numbers_grounded: true         # and invents no figure

tests:
  - name: return-window
    task: answerable
    vars: {question: "How long can I return an unused tent?", fact: 45 days, source: returns}
  - name: refund-time
    task: answerable
    vars: {question: "When does a refund reach my card?", fact: 6 working days, source: returns}
  - name: express-price
    task: answerable
    vars: {question: "How much is express shipping?", fact: 14 euros, source: shipping}
  - name: tent-warranty
    task: answerable
    vars: {question: "How long is the warranty on a tent?", fact: 3 years, source: warranty}
  - name: not-in-the-documents
    vars: {question: "Can I rent a tent for a festival?"}
    assert:
      - contains: support team
