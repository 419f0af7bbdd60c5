// @ts-check
// Follows mocha through its runner's events, which leave its reporter in place.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { asksForList, namePattern, selected } = require("./only.cjs");
const { Record, describe, leave, rewriteArguments } = require("./record.cjs");

/**
 * @param {Record} record
 * @param {any} runner
 * @param {() => void} finish
 */
function follow(record, runner, finish) {
  let seen = 0;
  // A hook that fails keeps its own group from running, which is reported as broken. One outside any group stops them all.
  let groupBroke = false;
  let rootBroke = false;
  /** @type {(status: "passed" | "failed" | "skipped") => (test: any, error?: any) => void} */
  const take = (status) => (test, error) => {
    const file = test.file ?? "";
    const output = error ? describe(error) : "";
    if (test.type === "hook" && test.parent?.root) rootBroke = true;
    else if (test.type === "hook") groupBroke = true;
    if (test.type === "hook" || !file) return record.broken(file || "mocha", `${test.title}\n${output}`);
    seen++;
    record.test({ suite: file, file, name: test.titlePath().join(" > "), status, output, retried: test.currentRetry?.() > 0 });
  };
  runner.on("pass", take("passed")).on("fail", take("failed")).on("pending", take("skipped"));
  runner.once("end", () => {
    if (seen < runner.total && (rootBroke || !groupBroke)) record.doubt(`mocha ran ${seen} of ${runner.total} tests`);
    finish();
  });
}

/**
 * Reports whether a file must be loaded to run some tests: it holds one, or may set up for all.
 * @param {string} file
 * @param {{file: string}[]} only
 */
function isNeeded(file, only) {
  const [real, text] = [fs.realpathSync(file), fs.readFileSync(file, "utf8")];
  return only.some((test) => test.file === real) || !/^(describe|it|suite|test)\(/m.test(text) || /^(before|after|setup|suiteSetup)/m.test(text);
}

/**
 * Keeps the tests that are not named from running. For a list they stay, as pending, and so
 * the `before` hooks still run, which may add more.
 * @param {any} mocha
 * @param {{titles: string[]}[]} only
 */
function narrow(mocha, only) {
  const named = new RegExp(namePattern(only));
  if (only.some(({ titles }) => asksForList(titles))) {
    mocha.suite.eachTest((/** @type {any} */ test) => (test.pending ||= !named.test(test.fullTitle())));
  } else if (only.length > 0 && !mocha.options.grep) {
    mocha.grep(named);
  }
}

/**
 * Lets a group go on after a failure, so that an old one hides no other.
 * @param {any} suite
 */
function neverBail(suite) {
  suite.bail(false);
  suite.suites.forEach(neverBail);
}

/** @param {string} entry The runner's script. */
function watch(entry) {
  // A test that is left out may be the one to close a server.
  rewriteArguments(/^(-w|--watch)$/, selected().length > 0 ? ["--exit"] : []);
  /** @type {any} */
  let mocha;
  try {
    const main = require(path.join(entry.slice(0, entry.lastIndexOf("/mocha/")), "mocha"));
    // From version 12, it is an ES module.
    mocha = (main.default ?? main).prototype ?? {};
  } catch {
    mocha = {};
  }
  const { run, loadFilesAsync } = mocha;
  const onlyAsks = process.argv.some((arg) => /^(-V|-h|--(version|help|list-\w+))$/.test(arg));
  if (onlyAsks || !run || !loadFilesAsync) {
    leave();
    return onlyAsks ? new Record("mocha").put({ aside: true, exit: 0 }) : new Record("mocha").standDown("loopproof does not know this version");
  }
  // The first process may only start another, so the record waits until tests are loaded.
  /** @type {Record | undefined} */
  let record;
  /** @type {any} */
  let outermost;
  let finished = false;
  /** @param {any} instance */
  const begin = (instance) => {
    if (!outermost) {
      const own = (record = new Record("mocha"));
      outermost = instance;
      leave();
      process.on("exit", (code) => {
        if (!finished && !own.red) own.doubt("mocha exited before its tests had ended");
        own.end(code || Number(own.red));
      });
    }
    return instance === outermost ? record : undefined;
  };
  mocha.loadFilesAsync = function (/** @type {any[]} */ ...args) {
    const own = begin(this);
    const only = own ? selected() : [];
    if (only.length > 0) this.files = this.files.filter((/** @type {string} */ file) => isNeeded(file, only));
    let loading = "";
    this.suite.on("pre-require", (/** @type {unknown} */ _, /** @type {string} */ file) => (loading = file));
    return loadFilesAsync.apply(this, args).catch((/** @type {unknown} */ error) => {
      own?.broken(loading, describe(error));
      throw error;
    });
  };
  mocha.run = function (/** @type {any[]} */ ...args) {
    const own = begin(this);
    if (own) {
      narrow(this, selected());
      // Parallel workers go by the options.
      this.options.bail = false;
      neverBail(this.suite);
    }
    const runner = run.apply(this, args);
    if (own) follow(own, runner, () => (finished = true));
    return runner;
  };
}

module.exports = { watch };
