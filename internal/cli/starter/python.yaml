# yaml-language-server: $schema=driftstat.schema.json
#
#   driftstat approve FILE   once: record how each case behaves when all is well
#   driftstat run     FILE   on each commit: is anything broken?
#   driftstat eval    FILE   each night: is anything worse than approved?
suite: example
provider: python
config:
  function: example_app.py:triage   # a file beside this one, or a module, as in app.triage:triage

tests:
  - name: double-charge
    vars: {text: My card was charged twice., tier: gold}   # these fill the function's parameters
    assert:                                                # a sample passes when all of these hold
      - contains: billing
      - python: example_checks.py:is_urgent

  - name: late-parcel
    vars: {text: "Where is my parcel?"}
    assert:
      - contains: delivery
