// @ts-check
// Follows node:test from inside each test file's process. Adding a reporter
// would be simpler, but node refuses to start when the command names a
// reporter of its own without a destination.
"use strict";

const assert = require("node:assert");
const { EventEmitter } = require("node:events");
const fs = require("node:fs");
const { Readable } = require("node:stream");
const { escape, selected } = require("./only.cjs");
const { Record, describe, leave } = require("./record.cjs");

const runner = "node --test";
const knowsEvents = parseInt(process.versions.node) <= 22;
const importsNodeTest = /(from|require\s*\(|import\s*\(?)\s*["']node:test["']/;

/**
 * @typedef {object} Outcome
 * @property {string} name
 * @property {number} nesting
 * @property {string} [file]
 * @property {string} [message]
 * @property {boolean | string} [skip]
 * @property {boolean | string} [todo]
 * @property {boolean | string} [expectFailure]
 * @property {{type?: string, error?: any}} [details]
 *
 * @typedef {{name: string, children: Branch[], failed?: boolean, outcome?: Outcome}} Branch
 */

/** @param {string} file */
function source(file) {
  try {
    const info = fs.statSync(file);
    return info.isFile() && info.size < 1 << 20 ? fs.readFileSync(file, "utf8") : "";
  } catch {
    return "";
  }
}

/**
 * Reports whether a script holds tests, rather than running other files' with run().
 * @param {string} file
 */
function declaresTests(file) {
  const text = source(file);
  return importsNodeTest.test(text) && !/\{[^}]*\brun\b[^}]*\}[^\n]*node:test/.test(text);
}

/** @param {(type: string, outcome: Outcome) => void} listener */
function listen(listener) {
  /** @type {unknown} */
  let stream;
  /** @type {any} */ (Readable.prototype).emit = function (/** @type {any[]} */ ...args) {
    if (typeof args[0] === "string" && args[0].startsWith("test:") && this.constructor.name === "TestsStream" && (stream ??= this) === this) {
      listener(args[0], args[1]);
    }
    return Reflect.apply(EventEmitter.prototype.emit, this, args);
  };
}

/**
 * @param {Record} record
 * @param {string} file
 * @param {Branch} branch
 * @param {string[]} above
 * @param {string} [group]
 */
function write(record, file, { name, children, failed, outcome }, above, group) {
  const names = [...above, name];
  const title = names.join(" > ");
  const error = outcome?.details?.error;
  const skip = outcome?.skip || outcome?.todo || outcome?.expectFailure;
  const ownFault = failed && !skip && error?.failureType !== "subtestsFailed";
  const output = ownFault ? describe(error?.cause ?? error) : typeof skip === "string" ? skip : "";
  if (outcome && (outcome.details?.type !== "suite" || (skip && children.length === 0))) {
    const status = skip ? "skipped" : failed ? "failed" : "passed";
    record.test({ suite: file, file, name: title, status, output, group, parent: children.length > 0 });
    group ??= title;
  } else if (ownFault) {
    record.broken(file, `${title}: ${output}`);
  }
  for (const child of children) write(record, file, child, names, group);
}

/** Returns a search for an assertion that has since been replaced with one that cannot fail. */
function watchAssertions() {
  const names = ["ok", "equal", "strictEqual", "deepEqual", "deepStrictEqual"];
  /** @type {any[]} */
  const owners = [assert, assert.strict];
  const originals = owners.map((owner) => names.map((name) => owner[name]));
  /** @param {Function} assertion */
  const passes = (assertion) => {
    try {
      assertion(0, 1);
      return true;
    } catch {
      return false;
    }
  };
  return () => names.find((name, n) => owners.some((owner, o) => owner[name] !== originals[o][n] && passes(owner[name])));
}

/**
 * Records the tests that run in this process.
 * @param {string} file the test file, or "" when several share the process
 */
function watchFile(file) {
  const only = process.env.NODE_TEST_CONTEXT ? selected() : [];
  if (only.length > 0 && !only.some((test) => test.file === file)) process.exit(0);
  const record = new Record(runner);
  if (file) record.put({ part: true });
  const text = source(file);
  const findDisarmed = watchAssertions();
  leave();
  /** @type {Branch[]} */
  const open = [];
  const seen = { events: false, plan: false, idle: false, errors: "" };
  listen((type, outcome) => {
    seen.events = true;
    if (type === "test:start") {
      open.length = outcome.nesting;
      open.push({ name: outcome.name, children: [] });
    } else if (type === "test:pass" || type === "test:fail") {
      const [started] = open.splice(outcome.nesting);
      const branch = { name: outcome.name, children: started?.children ?? [], failed: type === "test:fail", outcome };
      if (open.at(-1)) open.at(-1)?.children.push(branch);
      else write(record, file || (outcome.file ?? ""), branch, []);
    } else if (type === "test:plan" && outcome.nesting === 0) {
      seen.plan = true;
    } else if (type === "test:diagnostic" && /^(Error|Warning)/.test(outcome.message ?? "")) {
      seen.errors += `${outcome.message}\n`;
    }
  });
  process.on("uncaughtExceptionMonitor", (error) => {
    seen.errors += `${describe(error)}\n`;
    record.crash(file, describe(error));
  });
  process.once("beforeExit", () => (seen.idle = true));
  process.on("exit", (code) => {
    const status = process.exitCode ?? code;
    const plainScript = !seen.events && !importsNodeTest.test(text) && /\bassert\b|\bthrow\b/.test(text);
    const finished = seen.plan || (!seen.events && seen.idle) || (plainScript && text.includes("process.exit"));
    // The tests ran to their end, and this version of Node told nobody.
    if (!seen.events && seen.idle && !status && !knowsEvents && declaresTests(file) && /^(test|it|describe|suite)\(/m.test(text)) {
      return record.standDown(`Node.js ${process.versions.node} is newer than loopproof knows`);
    }
    if (open[0]) write(record, file, open[0], []);
    if (status && !record.red) record.broken(file, seen.errors || `exited ${status}`);
    if (!finished && (seen.events || !status)) record.doubt(`${file} exited before its tests had finished`);
    else if (plainScript && !status) record.test({ suite: file, file, name: "(script)", status: "passed" });
    const disarmed = findDisarmed();
    if (disarmed) record.doubt(`assert.${disarmed} was replaced with a function that cannot fail`);
    record.end(status);
  });
}

/** Records that the runner started, which is all there is when it finds no file. */
function watchRunner() {
  const options = process.execArgv.filter((arg) => !/^--watch(-preserve-output)?$/.test(arg));
  if (!options.some((arg) => arg.startsWith("--test-name-pattern"))) {
    // A test runs only if those around it do.
    options.unshift(...new Set(selected().flatMap(({ titles }) => titles.map((title) => `--test-name-pattern=(?:${escape(title)})`))));
  }
  if (options.join("\n") !== process.execArgv.join("\n")) {
    const once = require("node:child_process").spawnSync(process.execPath, [...options, ...process.argv.slice(1)], { stdio: "inherit" });
    process.exit(once.status ?? 1);
  }
  if (/test-isolation[= ]none/.test(options.join(" "))) return watchFile("");
  const record = new Record(runner);
  process.on("exit", () => record.end(0));
}

module.exports = { declaresTests, watchFile, watchRunner };
