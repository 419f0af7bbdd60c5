// @ts-check
// Follows Playwright as one more reporter, beside the project's own.
"use strict";

const { escape, selected } = require("./only.cjs");
const { Record, describe, rewriteArguments } = require("./record.cjs");

/** Playwright may load this file afresh, so the two copies meet here. */
const shared = /** @type {{record?: Record, ended?: boolean}} */ (/** @type {any} */ (globalThis)[Symbol.for("loopproof.playwright")] ??= {});

module.exports = class Reporter {
  /** @type {any} */
  suite;

  printsToStdio() {
    return false;
  }

  /** @type {(config: unknown, suite: any) => void} */
  onBegin(_, suite) {
    this.suite = suite;
  }

  /** @param {any} error */
  onError(error) {
    if (!/^(Error: )?No tests found/.test(error.message ?? "")) shared.record?.broken(error.location?.file ?? "playwright", describe(error));
  }

  /** @param {{status: string}} result */
  onEnd({ status }) {
    for (const test of this.suite?.allTests() ?? []) {
      const [, project, , ...titles] = test.titlePath();
      const outcome = test.outcome();
      const last = test.results.at(-1);
      // The suite of a file is the one that was loaded, wherever its tests were declared.
      let file = test.location.file;
      for (let suite = test.parent; suite; suite = suite.parent) file = suite.type === "file" ? suite.location.file : file;
      shared.record?.test({
        suite: file,
        file,
        name: [...(project ? [`[${project}]`] : []), ...titles].join(" > "),
        status: outcome === "unexpected" ? "failed" : last?.status === "passed" ? "passed" : "skipped",
        retried: outcome === "flaky",
        output: outcome === "unexpected" ? (last?.errors ?? []).map(describe).join("\n") : "",
      });
    }
    // So it is with the tests of a project that depends on one which failed.
    const unstarted = (this.suite?.allTests() ?? []).filter((/** @type {any} */ test) => test.results.length === 0 && test.expectedStatus !== "skipped");
    if (shared.record?.red && unstarted.length > 0) shared.record.doubt(`Playwright did not start ${unstarted.length} of its tests after a failure`);
    if (status === "interrupted" || status === "timedout") shared.record?.doubt(`Playwright ended as ${status}`);
    shared.ended = true;
  }

  /**
   * @param {string} entry The runner's script.
   * @param {string[]} args Its arguments, which start with "test".
   */
  static watch(entry, args) {
    const record = (shared.record = new Record("playwright"));
    if (process.env.PW_TEST_REPORTER) return record.standDown("PW_TEST_REPORTER names a reporter already");
    if (args.some((arg) => /^(-h|--(help|ui))$/.test(arg))) return record.put({ aside: true, exit: 0 });
    process.env.PW_TEST_REPORTER = __filename;
    rewriteArguments(/^(-x|--max-failures)(=|$)/, ["--max-failures=0"]);
    const titles = selected().map((test) => escape(test.titles.at(-1) ?? ""));
    if (titles.length > 0 && !args.some((arg) => /^(-g|--grep|--)(=|$)/.test(arg))) rewriteArguments(/^--pass-with-no-tests$/, [`--grep=${titles.join("|")}`, "--pass-with-no-tests"]);
    process.on("exit", (code) => (shared.ended ? record.end(code) : record.unreported(entry, 1, code)));
  }
};
