// The functions that the tests call. app.py has the same ones.
import assert from "node:assert";
import { execSync, spawn } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

console.log("importing");
let arrived = 0;

export const echo = ({ text }) => text;
export const pid = () => process.pid;
export const meet = () => meetAsync();

export async function meetAsync() {
  arrived++;
  while (arrived < 8) await sleep(5);
  return process.pid;
}

// Each call blocks until eight are under way.
export function meetBlocking({ folder }) {
  fs.writeFileSync(`${folder}/${process.pid}`, "");
  while (fs.readdirSync(folder).length < 8) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  return process.pid;
}

export async function chatty({ text }) {
  console.log("before", text);
  await sleep(20);
  console.error("after", text);
  return text;
}

export function raw() {
  fs.writeSync(1, "straight to the descriptor");
  execSync("cat; echo from a child", { stdio: "inherit" });
  return "answer";
}

export function flood() {
  for (let i = 0; i < 20000; i++) console.log("x".repeat(99));
  console.log("y".repeat(30_000_000));
  execSync("head -c 20000000 /dev/zero", { stdio: "inherit" });
  console.log("\nthe end");
  return "answer";
}

export const huge = () => "x".repeat(9 << 20);

export function fail() {
  return {}.tier.name; // raises
}

export function failLater() {
  return new Promise(() => setTimeout(() => assert.fail("in a callback"), 1));
}

export async function act({ what }) {
  if (what === "crash") {
    await sleep(200);
    console.log("last words");
    process.exit(7);
  }
  if (what === "hang") await sleep(1e6);
  if (what === "freeze") {
    await sleep(100);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  }
  await sleep(what === "slow" ? 500 : 0);
  return process.pid;
}

export function spin({ file }) {
  fs.writeFileSync(file, `${process.pid} ${spawn("sleep", ["1000"]).pid}\n`);
  for (;;);
}

export function* stream() {
  yield* ["one ", "two"];
}

export const streamAsync = async () => new Response("one two").body;
export const data = () => ({ name: "café", tags: new Set(["a"]) });

export function asserts({ output }) {
  assert.equal(output, "good", "not good");
}

export function forgets({ output }) {
  output === "good";
}

export function searches({ output }) {
  assert(output);
  return output.match(/good/)?.[0];
}
