# yaml-language-server: $schema=driftstat.schema.json
#
#   driftstat approve FILE   once: record how each case behaves when all is well
#   driftstat run     FILE   on each commit: is anything broken?
#   driftstat eval    FILE   each night: is anything worse than approved?
suite: example
provider: node
config:
  function: example_app.mjs:triage   # a file, from this folder; TypeScript works too

tests:
  - name: double-charge
    vars: {text: My card was charged twice., tier: gold}   # the function gets these in one object
    assert:                                                # a sample passes when all of these hold
      - contains: billing
      - node: example_checks.mjs:isUrgent

  - name: late-parcel
    vars: {text: "Where is my parcel?"}
    assert:
      - contains: delivery
