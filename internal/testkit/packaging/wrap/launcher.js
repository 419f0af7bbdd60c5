#!/usr/bin/env node
// Starts the binary in this platform's package. The hooks that `loopproof init` writes do not come through here.
// @ts-check
"use strict";

const { spawn } = require("node:child_process");
const { accessSync, constants, readFileSync } = require("node:fs");
const { signals } = require("node:os").constants;
const { join } = require("node:path");
const { isatty } = require("node:tty");

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`loopproof: ${message}`);
  process.exit(30);
}

/** @returns {string} */
function findBinary() {
  const name = `loopproof-${process.platform}-${process.arch}`;
  /** @type {{optionalDependencies: Record<string, string>}} */
  const { optionalDependencies } = JSON.parse(readFileSync(join(__dirname, "..", "package.json"), "utf8"));
  if (!(name in optionalDependencies)) {
    fail(`this package has no binary for ${process.platform} on ${process.arch}. Build loopproof from its source, with Go.`);
  }
  try {
    const binary = require.resolve(`${name}/bin/loopproof${process.platform === "win32" ? ".exe" : ""}`);
    accessSync(binary, constants.X_OK);
    return binary;
  } catch {
    return fail(`the package ${name}, which holds the binary, is missing or cannot be run.\n` +
      "Install loopproof again on this machine, without --omit=optional or --no-optional.");
  }
}

/**
 * Runs the binary as a child, and ends as it does.
 * @param {string} binary
 * @param {string[]} args
 */
function runAsChild(binary, args) {
  // A terminal signals the child by itself. A second signal would end it before it had saved its work.
  const onTerminal = process.platform === "win32" || [0, 1, 2].some(isatty);
  for (const signal of /** @type {const} */ (["SIGINT", "SIGHUP", "SIGTERM"])) {
    process.on(signal, () => (signal === "SIGTERM" || !onTerminal) && child.kill(signal));
  }
  // It starts only now, or an early signal would end this process and leave it running.
  const child = spawn(binary, args, { stdio: "inherit" });
  child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));
  child.on("exit", (code, signal) => process.exit(signal ? 128 + signals[signal] : code));
}

const binary = findBinary();
const args = process.argv.slice(2);
// From version 22.15, Node.js can give up its process to the binary.
if ("execve" in process && typeof process.execve === "function" && process.platform !== "win32") {
  process.execve(binary, [binary, ...args], process.env);
} else {
  runAsChild(binary, args);
}
