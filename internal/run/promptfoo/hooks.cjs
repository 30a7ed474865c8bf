// A promptfoo extension. promptfoo plans and grades every step itself, a step being one repeat of one test with one
// provider and prompt. These hooks let through only the calls that driftstat asks for, and report each row at once.
"use strict";

const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {{test: string, provider: number, prompt: number, vars: Fields | null, draws: number[]}} Wanted
 * @type {{parent: number, folder: string, listing: boolean, whole: boolean, wanted: Wanted[] | null}}
 */
const order = JSON.parse(fs.readFileSync(path.join(__dirname, "order.json"), "utf8"));

/** @type {Map<string, Wanted[]>} */
const wantedByTest = new Map();
for (const wanted of order.wanted ?? []) {
  wantedByTest.set(wanted.test, [...(wantedByTest.get(wanted.test) ?? []), wanted]);
}

/** @type {{called: boolean, skipped?: boolean, draw?: number, vars: Fields}[]} */
const steps = [];
/** @type {Fields[]} */
let providers = [];
/** Whether an assertion compares outputs, and so changes their verdicts once all are in. */
let compares = false;
/** @type {Map<string, Fields>} The tests of those outputs, by place. */
const awaiting = new Map();

/** @param {Fields} event */
function emit(event) {
  fs.appendFileSync(path.join(__dirname, "events.jsonl"), JSON.stringify(event) + "\n");
}

/**
 * Returns a value as JSON data that is alike on every machine: without live providers or the config's folder.
 * @param {unknown} value
 */
function portable(value) {
  const text = JSON.stringify(value ?? null, (key, item) => {
    if (typeof item?.callApi === "function") return item.id();
    return key === "basePath" || key === "driftstat" ? undefined : typeof item === "function" ? String(item) : item;
  });
  return JSON.parse(text.replaceAll(JSON.stringify(order.folder + path.sep).slice(1, -1), ""));
}

/** @param {unknown} value */
function digest(value) {
  return crypto.createHash("sha256").update(JSON.stringify(portable(value))).digest("hex").slice(0, 12);
}

function version() {
  for (let folder = process.argv[1]; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    const file = path.join(folder, "package.json");
    if (fs.existsSync(file) && require(file).name === "promptfoo") return require(file).version;
  }
  return "";
}

/**
 * Has the other hooks run after the user's own, whose changes they must see.
 * @param {{suite: Fields}} context
 */
exports.beforeAll = ({ suite }) => {
  emit({ version: version() });
  suite.extensions.push(`file://${__filename}:hook`);
};

/**
 * @param {string} name
 * @param {Fields} context
 */
exports.hook = (name, context) => {
  if (name === "beforeAll") return { suite: plan(context.suite) };
  if (name === "beforeEach") return { test: begin(context.test) };
  if (name === "afterEach" && compares) awaiting.set(placeOf(context.result), context.test);
  if (name === "afterEach" && !compares) report(context.test, context.result);
  if (name === "afterAll") finish(context.results);
  return undefined;
};

/**
 * Marks each test and prompt, and leaves out the tests and providers that have nothing to draw.
 * @param {Fields} suite
 */
function plan(suite) {
  providers = suite.providers;
  providers.forEach(guard);
  const prompts = suite.prompts.map((/** @type {Fields} */ prompt, /** @type {number} */ i) => {
    return { ...prompt, driftstat: i };
  });
  /** @type {Map<string, number>} */
  const uses = new Map();
  /** @type {Fields} */
  const typed = {};

  /** @type {(test: Fields, shared?: Fields) => Fields[]} */
  const mark = (test, shared = {}) => {
    const content = digest([shared, { ...test, description: String(test.description).replace(/^Row #\d+$/, "") }]);
    const key = `${content}-${uses.get(content) ?? 0}`;
    uses.set(content, (uses.get(content) ?? 0) + 1);
    const { description, options } = { ...suite.defaultTest, description: undefined, ...shared, ...test };
    const vars = { ...suite.defaultTest?.vars, ...shared.vars, ...test.vars };
    typed[key] = portable({ description, vars, inOrder: Boolean(options?.storeOutputAs || options?.runSerially) });
    const counts = wantedByTest.get(key)?.map((wanted) => wanted.draws.length) ?? [];
    const repeat = order.listing || order.whole ? 1 : Math.max(0, ...counts);
    const marked = { ...withoutComparisons(test), driftstat: { test: key }, options: { ...test.options, repeat } };
    return repeat ? [marked] : [];
  };

  const implied = suite.scenarios ? [] : [{}];
  const tests = (suite.tests?.length ? suite.tests : implied).flatMap((/** @type {Fields} */ test) => mark(test));
  const scenarios = (suite.scenarios ?? []).flatMap((/** @type {Fields} */ scenario) =>
    scenario.config.map((/** @type {Fields} */ shared) => ({
      ...scenario,
      config: [withoutComparisons(shared)],
      tests: (scenario.tests ?? [{}]).flatMap((/** @type {Fields} */ test) => mark(test, shared)),
    })),
  );
  const defaultTest = withoutComparisons(suite.defaultTest);
  if (order.listing) {
    const columns = {
      providers: providers.map((p) => portable({ id: p.id(), label: p.label, config: digest(p.config) })),
      prompts: prompts.map((/** @type {Fields} */ p) => portable({ label: p.label, raw: p.raw })),
    };
    const keepsSession = providers.some((provider) => provider.config?.persistSession);
    emit({ config: { ...columns, tests: typed, compares, keepsSession } });
    compares = false;
  }
  return { ...suite, prompts, tests, scenarios, defaultTest, providerPromptMap: narrowed(suite.providerPromptMap) };
}

/**
 * Notes assertions that compare outputs. They would call a grader even in a listing, where a name stands for them.
 * @param {Fields} test
 */
function withoutComparisons(test) {
  const own = test?.assert?.filter((/** @type {Fields} */ a) => a.type !== "select-best" && a.type !== "max-score");
  if (own?.length === test?.assert?.length) return test;
  compares = true;
  return order.listing ? { ...test, assert: [...own, { type: "comparison" }] } : test;
}

/** @param {Fields | undefined} promptsByProvider */
function narrowed(promptsByProvider) {
  if (order.listing || order.whole) return promptsByProvider;
  const names = providers.map((provider) => provider.label || provider.id());
  const wanted = new Set(order.wanted?.map((one) => names[one.provider]));
  const idle = names.filter((name) => !wanted.has(name));
  return { ...promptsByProvider, ...Object.fromEntries(idle.map((name) => [name, []])) };
}

/** @param {Fields} test */
function begin(test) {
  const step = steps.push({ called: false, vars: portable(test.vars ?? {}) }) - 1;
  const marked = { ...test, driftstat: { ...test.driftstat, step } };
  if (test.providerOutput) {
    const provider = { id: () => "providerOutput", callApi: async () => ({ output: test.providerOutput, cost: 0 }) };
    return { ...marked, providerOutput: undefined, provider: guard(provider) };
  }
  if (typeof test.provider?.callApi === "function") guard(test.provider);
  return marked;
}

const guarded = new WeakSet();

/**
 * Makes a provider ask before a step's first call. Later ones are retries, or a grader's.
 * @param {Fields} provider
 */
function guard(provider) {
  if (guarded.has(provider)) return provider;
  guarded.add(provider);
  const callApi = provider.callApi;
  /** @type {(prompt: string, context: Fields, options: unknown) => Promise<Fields>} */
  provider.callApi = function (prompt, context, options) {
    const step = steps[context?.test?.driftstat?.step];
    if (step && !step.called) {
      step.called = true;
      step.skipped = !admit(step, context);
    }
    // promptfoo grades no error, and adds no delay after a cached reply.
    if (step?.skipped) return Promise.resolve({ error: "not wanted", cached: true });
    return callApi.call(this, prompt, context, options);
  };
  return provider;
}

/**
 * @param {(typeof steps)[number]} step
 * @param {Fields} context
 */
function admit(step, context) {
  const { test } = context;
  const provider = providers.indexOf(context.originalProvider);
  const prompt = context.prompt.driftstat;
  if (order.listing) {
    const { assert, threshold, assertScoringFunction, options } = test;
    const judging = [options?.provider, options?.rubricPrompt, options?.transform];
    const grader = assert?.length ? digest([assert, threshold, assertScoringFunction, judging]) : "";
    emit({ step: { test: test.driftstat.test, provider, prompt, vars: step.vars, grader } });
    return false;
  }
  if (stopped()) return false;
  const matches = (/** @type {Wanted} */ wanted) =>
    wanted.provider === provider &&
    wanted.prompt === prompt &&
    wanted.draws.length > 0 &&
    Object.entries(wanted.vars ?? {}).every(([name, value]) => step.vars[name] === value);
  step.draw = wantedByTest.get(test.driftstat.test)?.find(matches)?.draws.shift();
  if (step.draw !== undefined) emit({ started: step.draw });
  return order.whole || step.draw !== undefined;
}

function stopped() {
  try {
    process.kill(order.parent, 0);
  } catch {
    process.exit(1); // Nothing would log the samples.
  }
  return fs.existsSync(path.join(__dirname, "stop"));
}

/**
 * @param {Fields} test
 * @param {Fields} result
 */
function report(test, result) {
  const step = steps[test?.driftstat?.step];
  if (!step?.called) {
    emit({ unsent: String(result.error).split(/\n\s*at |\n\n/)[0].replaceAll(/\s+/g, " ") });
  } else if (!step.skipped) {
    const { output, error, cached, finishReason, tokenUsage } = result.response ?? {};
    const { success, score, namedScores, failureReason, gradingResult, cost, latencyMs } = result;
    const row = { success, score, namedScores, failureReason, cost, latencyMs, error: result.error };
    const response = { output, error, cached, finishReason, tokenUsage };
    emit({ draw: step.draw, row: { ...row, response, gradingResult: portable(gradingResult) } });
  }
}

/** @param {Fields} row */
function placeOf(row) {
  return `${row.testIdx} ${row.promptIdx}`;
}

/** @param {Fields[]} rows */
function finish(rows) {
  // After a stop, a comparison rests on too few outputs.
  for (const row of stopped() ? [] : rows) {
    const test = awaiting.get(placeOf(row));
    if (test) report(test, row);
  }
  emit({ finished: true });
}
