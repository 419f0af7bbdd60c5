// @ts-check
// Follows jest through its JSON results, which leave its reporters in place.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { escape, narrowing } = require("./only.cjs");
const { Record, describe, home, leave, rewriteArguments } = require("./record.cjs");

/**
 * @typedef {{ancestorTitles: string[], title: string, status: string, failing?: boolean, invocations?: number, failureMessages?: string[]}} Assertion
 * @typedef {{name: string, status: string, message: string, assertionResults: Assertion[]}} FileResult
 * @typedef {{success: boolean, wasInterrupted: boolean, testResults: FileResult[]}} Results
 */

/**
 * Lists the tests that a file expects to fail, which the results do not show before jest 30.
 * @param {string} file
 */
function invertedTitles(file) {
  const source = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  return [...source.matchAll(/\.failing\s*\(\s*(["'`])((?:\\.|.)*?)\1/g)].map((found) => found[2].replace(/\\(.)/g, "$1"));
}

/**
 * @param {Record} record
 * @param {Results} results
 */
function write(record, results) {
  for (const { name: file, status, message, assertionResults } of results.testResults) {
    const inverted = assertionResults.some((test) => test.failing === undefined) ? invertedTitles(file) : [];
    for (const test of assertionResults) {
      record.test({
        suite: file,
        file,
        name: [...test.ancestorTitles, test.title].join(" > "),
        status: test.status === "failed" ? "failed" : test.status === "passed" && !(test.failing ?? inverted.includes(test.title)) ? "passed" : "skipped",
        retried: (test.invocations ?? 1) > 1,
        output: (test.failureMessages ?? []).map((stack) => describe({ message: "", stack })).join("\n"),
      });
    }
    if (status === "failed" && !assertionResults.some((test) => test.status === "failed")) record.broken(file, message);
  }
  if (results.wasInterrupted) record.doubt("jest was interrupted");
}

/** @param {string} file */
function version(file) {
  return fs.statSync(file, { throwIfNoEntry: false, bigint: true })?.ctimeNs;
}

/**
 * @param {string} entry The runner's script.
 * @param {string[]} args
 */
function watch(entry, args) {
  const record = new Record("jest");
  leave();
  if (args.some((arg) => /^(-h|-v|--(help|version|init|showConfig|clearCache|listTests))$/.test(arg))) {
    return record.put({ aside: !args.includes("--listTests"), exit: 0 });
  }
  const at = args.findIndex((arg) => /^--output(File|-file)(=|$)/.test(arg));
  const own = at < 0 ? "" : args[at].replace(/^[^=]*=?/, "") || args[at + 1];
  const file = own ? path.resolve(own) : path.join(home, `jest-${path.basename(record.path, ".jsonl")}.json`);
  const before = version(file);
  const added = ["--json", "--watch=false", "--watchAll=false", "--bail=0", ...(own ? [] : [`--outputFile=${file}`])];
  added.push(...narrowing(args, args.includes("--runTestsByPath") ? String : escape));
  rewriteArguments(/^(-b|--(json|watch|watchAll|watch-all|bail))(=|$)/, added);
  if (!own) hideNotice();
  process.on("exit", (code) => {
    if (version(file) === before) return record.unreported(entry, 30, code);
    const text = fs.readFileSync(file, "utf8");
    if (!own && args.includes("--json")) process.stdout.write(text);
    /** @type {Results} */
    const results = JSON.parse(text);
    if (!results.testResults?.every((result) => result.assertionResults)) return record.standDown("its results have a form that loopproof does not know");
    write(record, results);
    record.end(code || (results.success ? 0 : 1));
  });
}

/** Keeps the name of our file out of the output. */
function hideNotice() {
  const print = process.stderr.write;
  process.stderr.write = (/** @type {any[]} */ ...args) => String(args[0]).startsWith("Test results written to: ") || Reflect.apply(print, process.stderr, args);
}

module.exports = { watch };
