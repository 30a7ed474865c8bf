// Calls a team's JavaScript or TypeScript functions for driftstat. The protocol is described in process.go.
// It needs Node 20 and no package.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const fs = require("node:fs");
const net = require("node:net");
const { pathToFileURL } = require("node:url");
const { inspect } = require("node:util");

/**
 * @typedef {{id: number, op: string, function: string, args: object, blocks?: boolean}} Call
 * @typedef {Call & {module: string, file?: string, name: string}} Request
 */

// One write may be huge, and driftstat keeps only the end of what a call prints.
const LONGEST_WRITE = 1 << 16;

/** @type {AsyncLocalStorage<number>} The id of the request that the running code serves. */
const current = new AsyncLocalStorage();
/** @type {Map<string, (args: object) => any>} */
const functions = new Map();

/**
 * Moves a pipe to a private descriptor, out of the reach of the function and its child processes, and opens
 * replacement in its place. Where the system cannot, as on Windows, the pipe stays where it is.
 * @param {number} fd
 * @param {string} replacement
 * @param {string} flags
 */
function movePipe(fd, replacement, flags) {
  try {
    fs.closeSync(fs.openSync(replacement, flags));
    const moved = fs.openSync(`/dev/fd/${fd}`, flags);
    fs.closeSync(fd);
    // The lowest free descriptor is the one that was just closed.
    fs.openSync(replacement, flags);
    return moved;
  } catch {
    return fd;
  }
}

const requests = movePipe(0, "/dev/null", "r");
const replies = movePipe(1, "/dev/fd/2", "a");

/**
 * Writes at once, so that a message is out before the next call can block or crash the process.
 * @param {number} id
 * @param {string} kind
 * @param {unknown} value
 */
function send(id, kind, value) {
  const line = Buffer.from(`\x1e${id} ${kind} ${JSON.stringify(value, plain) ?? ""}\n`);
  for (let written = 0; written < line.length; ) {
    try {
      written += fs.writeSync(replies, line, written);
    } catch (/** @type {any} */ error) {
      if (error.code !== "EAGAIN") process.exit(1);
    }
  }
}

/**
 * Keeps JSON.stringify from dropping a value's content without a word.
 * @param {string} _key
 * @param {unknown} value
 */
function plain(_key, value) {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (typeof value === "bigint") return String(value);
  return value;
}

/**
 * @param {number} id
 * @param {any} error
 */
function sendError(id, error) {
  const isError = typeof error?.message === "string";
  const status = error?.status ?? error?.statusCode;
  send(id, "error", {
    type: isError ? String(error.name ?? "Error") : "Error",
    message: (isError ? error.message : inspect(error)).slice(0, LONGEST_WRITE),
    traceback: String(error?.stack ?? "").slice(-LONGEST_WRITE),
    assertion: error?.name === "AssertionError" || error?.matcherResult !== undefined,
    status: Number.isInteger(status) ? status : 0,
  });
}

/** @param {Request} request */
async function load(request) {
  let owner = await import(request.file ? pathToFileURL(request.file).href : request.module);
  const names = request.name.split(".");
  // What a CommonJS module exports may be found only under default.
  if (!(names[0] in owner) || owner.default?.__esModule) owner = owner.default ?? owner;
  const exported = Object.keys(owner).join(", ") || "nothing";
  const last = String(names.pop());
  for (const name of names) owner = owner?.[name];
  const found = owner?.[last];
  if (typeof found !== "function") {
    throw new TypeError(`the module has no function ${request.name}; it exports ${exported}`);
  }
  functions.set(request.function, found.bind(owner));
  return { takes_all: true, blocks: !found.constructor.name.startsWith("Async"), source: String(found) };
}

/**
 * Returns what a generator or a stream gave: one text if it streamed text, and else the list.
 * @param {AsyncIterable<unknown>} stream
 */
async function joined(stream) {
  const pieces = [];
  for await (const piece of stream) pieces.push(piece);
  if (pieces.every((piece) => typeof piece === "string")) return pieces.join("");
  return pieces.every((piece) => piece instanceof Uint8Array) ? Buffer.concat(pieces).toString() : pieces;
}

/** @param {any} value */
const isStream = (value) => Boolean(value?.[Symbol.asyncIterator] || (value?.next && value[Symbol.iterator]));

/** @param {Request} request */
async function handle(request) {
  try {
    let value = null;
    if (request.op === "load") {
      value = await load(request);
    } else if (request.op === "call") {
      value = functions.get(request.function)?.(request.args);
      if (request.blocks && (value?.then || isStream(value))) send(request.id, "yielded", null);
      if (value?.then) value = await value;
      if (isStream(value)) value = await joined(value);
    }
    send(request.id, "value", value);
  } catch (error) {
    if (request.op === "load" && error instanceof SyntaxError) {
      // Only Node's own report of an uncaught error has the line of a module's syntax error.
      process.removeAllListeners("uncaughtException");
      throw error;
    }
    sendError(request.id, error);
  }
}

for (const stream of [process.stdout, process.stderr]) {
  const write = stream.write.bind(stream);
  stream.write = (/** @type {any} */ chunk, /** @type {any[]} */ ...rest) => {
    const id = current.getStore();
    if (id === undefined) return write(chunk, ...rest);
    send(id, "log", Buffer.from(chunk).toString().slice(-LONGEST_WRITE));
    const done = rest.find((argument) => typeof argument === "function");
    if (done) process.nextTick(done);
    return true;
  };
}

// An error that escapes from a callback fails the call that it belongs to, and no other.
process.on("uncaughtException", (error) => {
  const id = current.getStore();
  if (id !== undefined) return sendError(id, error);
  console.error(error);
  process.exit(1);
});

process.setSourceMapsEnabled?.(true);
delete process.env.DRIFTSTAT_WORKER;

const input = requests === 0 ? process.stdin : new net.Socket({ fd: requests, readable: true, writable: false });
let unfinished = "";
input.setEncoding("utf8");
input.on("end", () => process.exit(0));
input.on("data", (/** @type {string} */ text) => {
  const lines = text.split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop() ?? "";
  for (const line of lines) {
    const request = JSON.parse(line);
    current.run(request.id, handle, request);
  }
});
