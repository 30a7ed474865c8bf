#!/usr/bin/env node
// Runs the driftstat binary from the package for this platform.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");

const platform = `driftstat-${process.platform}-${process.arch}`;
let binary;
try {
  binary = require.resolve(`${platform}/driftstat${process.platform === "win32" ? ".exe" : ""}`);
} catch {
  console.error(`driftstat: its binary for this platform is missing; install the file ${platform}-*.tgz too`);
  process.exit(2);
}

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to the binary too, and a second one would end it without waiting for the calls in flight.
process.on("SIGINT", () => {});
for (const signal of /** @type {const} */ (["SIGTERM", "SIGHUP"])) process.on(signal, () => child.kill(signal));
child.on("error", (error) => {
  console.error(`driftstat: ${error.message}`);
  process.exit(2);
});
child.on("exit", (code, signal) => process.exit(code ?? 128 + (signal ? constants.signals[signal] : 0)));
