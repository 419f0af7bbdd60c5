// @ts-check
// Follows vitest with a reporter. Its JSON report hides inverted tests and
// unhandled errors.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { narrowing } = require("./only.cjs");
const { Record, describe, leave, rewriteArguments } = require("./record.cjs");

/**
 * @typedef {object} Task
 * @property {string} name
 * @property {string} mode
 * @property {boolean} [fails]
 * @property {Task[]} [tasks]
 * @property {{state: string, errors?: unknown[], note?: string, retryCount?: number}} [result]
 *
 * @typedef {Task & {filepath: string, projectName?: string}} File
 */

/**
 * @param {Record} record
 * @param {string} file
 * @param {Task} task
 * @param {string[]} names
 */
function write(record, file, task, names) {
  const state = task.result?.state ?? task.mode;
  const output = (task.result?.errors ?? []).map(describe).join("\n");
  if (task.tasks) {
    if (state === "fail" && output) record.broken(file, output);
    for (const child of task.tasks) write(record, file, child, [...names, child.name]);
  } else if (state === "run" || state === "queued") {
    record.doubt(`vitest did not finish the tests of ${file}`);
  } else {
    const status = state === "fail" ? "failed" : state === "pass" && !task.fails ? "passed" : "skipped";
    const retried = Boolean(task.result?.retryCount);
    record.test({ suite: file, file, name: names.join(" > "), status, retried, output: status === "failed" ? output : task.result?.note });
  }
}

/** The folder of vitest's own code, which version 1 does not tell its reporters. */
let dist = "";

// Vite 6 loads a reporter from outside the project only if it lies among packages.
const ourReporter = path.join(__dirname, "node_modules", `reporter-${process.pid}.mjs`);

/**
 * Lists the reporters that the project's configuration names. Vitest 5 has
 * replaced them with the command line's, so it is asked to resolve them again.
 * @param {any} vitest
 * @returns {Promise<[any, object?][]>}
 */
async function configuredReporters(vitest) {
  /** @param {any} config */
  const named = (config) => [config?.test?.reporters ?? []].flat().map((entry) => /** @type {[any]} */ ([entry].flat()));
  /** @param {[any]} entry */
  const ours = ([name]) => typeof name === "string" && path.resolve(name) === ourReporter;
  const vite = (vitest.vite ?? vitest.server)?.config;
  if (!named(vite).some(ours)) return named(vite);
  if (!vite.configFile) return [];
  const { resolveConfig } = await import(pathToFileURL(path.join(dist, "node.js")).href);
  const again = await resolveConfig({ root: vitest.config.root, config: vite.configFile, configLoader: vitest.config.configLoader, mode: vite.mode });
  return named(again).filter((entry) => !ours(entry));
}

/**
 * Starts the configuration's reporters, which naming ours has displaced.
 * @param {any} vitest
 */
async function restoreReporters(vitest) {
  for (const [name, options = {}] of await configuredReporters(vitest)) {
    if (typeof name === "string" && /^(default|basic|verbose|dot|tree|agent|minimal)$/.test(name)) continue;
    const reporter = typeof name === "string" ? new (await reporterClass(vitest, name))(options) : name;
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}

/**
 * @param {any} vitest
 * @param {string} name
 */
async function reporterClass(vitest, name) {
  for (const file of ["node.js", "reporters.js"]) {
    const { ReportersMap } = await import(pathToFileURL(path.join(dist, file)).href);
    if (ReportersMap?.[name]) return ReportersMap[name];
    if (ReportersMap) break;
  }
  const id = name === "html" ? "@vitest/ui/reporter" : name.startsWith(".") ? path.resolve(vitest.config.root, name) : name;
  return (await (vitest.import ? vitest.import(id) : vitest.runner.executeId(id))).default;
}

/**
 * @param {string} entry The runner's script.
 * @param {string[]} args
 */
function watch(entry, args) {
  const record = new Record("vitest");
  dist = path.join(entry.slice(0, entry.lastIndexOf("/vitest/")), "vitest", "dist");
  leave();
  if (/^(list|bench|init)$/.test(args[0] ?? "") || args.some((arg) => /^(-h|-v|--(help|version|clearCache))$/.test(arg))) {
    return record.put({ aside: args[0] !== "list", exit: 0 });
  }
  const ownReporter = args.some((arg) => /^--reporters?(=|$)/.test(arg));
  /** @type {any} */
  let vitest;
  let finished = false;
  /** @type {any} */ (globalThis)[Symbol.for("loopproof.reporter")] = class {
    /** @param {unknown} instance */
    async onInit(instance) {
      const first = !vitest;
      vitest = instance;
      if (first && !ownReporter) await restoreReporters(vitest).catch((error) => console.error(`loopproof: a configured reporter did not start: ${error}`));
    }
    // Vitest 3 renamed this event.
    onFinished() {
      finished = true;
    }
    onTestRunEnd() {
      finished = true;
    }
  };
  if (/^(watch|dev)$/.test(args[0] ?? "")) process.argv[2] = "run";
  // Vitest evaluates this file apart from the preload, which holds the record.
  fs.mkdirSync(path.dirname(ourReporter), { recursive: true });
  fs.writeFileSync(ourReporter, 'export default globalThis[Symbol.for("loopproof.reporter")];\n');
  const reporters = [...(ownReporter ? [] : ["default"]), ourReporter];
  const added = ["--run", "--bail=0", ...reporters.map((name) => `--reporter=${name}`), ...narrowing(args, (file) => path.relative(".", file))];
  rewriteArguments(/^(-w|--(watch|no-watch|run|bail))(=|$)/, added);
  process.on("exit", (code) => {
    if (vitest && !(vitest.state?.getFiles && vitest.state.getUnhandledErrors)) return record.standDown("this version keeps them where loopproof does not know");
    /** @type {File[]} */
    const files = vitest?.state.getFiles() ?? [];
    files.sort((a, b) => (a.projectName ?? "").localeCompare(b.projectName ?? ""));
    for (const file of files) write(record, file.filepath, file, []);
    const unhandled = vitest?.config.dangerouslyIgnoreUnhandledErrors ? [] : (vitest?.state.getUnhandledErrors() ?? []);
    for (const error of unhandled) record.broken(error?.VITEST_TEST_PATH ?? vitest.config.root, `Unhandled error: ${describe(error)}`);
    if (finished) record.end(process.exitCode ?? code);
    else record.unreported(entry, 5, process.exitCode ?? code);
  });
}

module.exports = { watch };
