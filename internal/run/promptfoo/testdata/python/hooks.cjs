exports.hook = (name, context) => {
  if (name !== "beforeEach") return undefined;
  return { test: JSON.parse(JSON.stringify({ ...context.test, vars: { ...context.test.vars, tone: "Be brief." } })) };
};
