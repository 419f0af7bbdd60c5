// @ts-check
// Follows ava through the events of its run, which leave its reporter in place.
"use strict";

const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { selected } = require("./only.cjs");
const { Record, describe, leave, rewriteArguments } = require("./record.cjs");

/** @typedef {{type: string, testFile?: string, title?: string, skip?: boolean, todo?: boolean, knownFailing?: boolean, stack?: string, err?: any}} Event */

/** @param {Event} event */
function explain({ err, stack, type }) {
  if (!err) return stack ? describe({ message: "", stack }) : type;
  /** @type {{label: string, formatted: string}[]} */
  const details = err.formattedDetails ?? err.values ?? [];
  return [err.formattedError ?? err.formatted ?? describe(err), ...details.map(({ label, formatted }) => `${label}\n${formatted}`)].join("\n");
}

/** Writes the record of one run, as its events come. */
class Run {
  /** @type {Map<string, {file: string, name: string}>} The tests that were declared, and have no result yet. */
  declared = new Map();
  /** @type {Set<string>} Those of them that are meant to run. */
  due = new Set();
  /** @type {Set<string>} The files that have failed outside any test. */
  broken = new Set();
  ended = false;

  /** @param {Record} record */
  constructor(record) {
    this.record = record;
  }

  /** @param {Event} event */
  take(event) {
    const file = event.testFile ?? "";
    const name = event.title ?? "";
    const key = `${file}\t${name}`;
    if (event.type === "declared-test") {
      this.declared.set(key, { file, name });
    } else if (event.type === "selected-test") {
      if (!event.skip && !event.todo) this.due.add(key);
    } else if (event.type === "test-passed" || event.type === "test-failed") {
      const failed = event.type === "test-failed";
      this.declared.delete(key);
      this.due.delete(key);
      this.record.test({ suite: file, file, name, status: failed ? "failed" : event.knownFailing ? "skipped" : "passed", output: failed ? explain(event) : "" });
    } else if (event.type === "process-exit") {
      this.record.doubt(`${file} exited before its tests had ended`);
    } else if (/^(hook-failed|worker-failed|internal-error|shared-worker-error|uncaught-exception|unhandled-rejection|missing-ava-import|timeout)$/.test(event.type)) {
      if (!this.broken.has(file)) this.record.broken(file || "ava", explain(event));
      this.broken.add(file);
    }
    this.ended ||= event.type === "end";
  }

  /**
   * @param {string} entry The runner's script.
   * @param {number | string | null | undefined} status
   */
  finish(entry, status) {
    for (const [key, { file, name }] of this.declared) {
      if (this.broken.has(file)) continue;
      if (this.due.has(key)) this.record.doubt(`ava did not finish the tests of ${file}`);
      else this.record.test({ suite: file, file, name, status: "skipped" });
    }
    if (this.ended) this.record.end(status);
    else this.record.unreported(entry, 8, status);
  }
}

/**
 * @param {string} entry The runner's script.
 * @param {string[]} args
 */
function watch(entry, args) {
  const record = new Record("ava");
  leave();
  if (/^(debug|reset-cache)$/.test(args[0] ?? "") || args.some((arg) => /^--(help|version)$/.test(arg))) return record.put({ aside: true, exit: 0 });
  // In a pattern, a leading "!" would turn the choice round. No title stands for a whole file.
  const titles = args.some((arg) => /^(-m|--match)(=|$)/.test(arg)) ? [] : selected().map((test) => test.titles.join(" > ").replace(/^!|^$/, "*"));
  rewriteArguments(/^(-w|--(watch|fail-fast))(=|$)/, ["--no-fail-fast", ...titles.map((title) => `--match=${title}`)]);

  /** @type {Run | undefined} */
  let run;
  // This small module has loaded long before ava, which shares it, has found its tests.
  const folder = entry.slice(0, entry.lastIndexOf("/ava/"));
  import(pathToFileURL(path.join(folder, "ava", "lib", "run-status.js")).href).then(
    ({ default: status }) => {
      const { emitStateChange, end } = status?.prototype ?? {};
      if (!emitStateChange || !end) return;
      const own = (run = new Run(record));
      status.prototype.emitStateChange = function (/** @type {Event} */ event) {
        own.take(event);
        return emitStateChange.call(this, event);
      };
    },
    () => {},
  );
  process.on("exit", (code) => (run ? run.finish(entry, process.exitCode ?? code) : record.standDown("loopproof does not know this version")));
}

module.exports = { watch };
