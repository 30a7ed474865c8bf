// A config that is a program, with a provider and a prompt in JavaScript.
module.exports = {
  prompts: ["file://prompt.cjs"],
  providers: ["file://provider.cjs"],
  tests: Object.entries({ France: "Paris", Japan: "Tokyo" }).map(([country, city]) => ({
    vars: { country },
    assert: [{ type: "contains", value: city }],
  })),
};
