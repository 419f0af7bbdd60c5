// @ts-check
// Writes the record of one start of a runner, as results/record.go reads it.
"use strict";

// Taken now, since tests replace members of node:fs.
const { openSync, readFileSync, writeSync } = require("node:fs");
const path = require("node:path");

/**
 * @typedef {object} Test
 * @property {string} suite
 * @property {string} file
 * @property {string} name
 * @property {"passed" | "failed" | "skipped"} status
 * @property {string} [group]
 * @property {boolean} [parent]
 * @property {boolean} [retried]
 * @property {string} [output]
 */

const home = path.dirname(__dirname);

/**
 * Gives the version of the installed package that holds a script, or "".
 * @param {string} script
 */
function versionOf(script) {
  try {
    const folder = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(script)?.[0];
    return folder ? String(JSON.parse(readFileSync(`${folder}/package.json`, "utf8")).version) : "";
  } catch {
    return "";
  }
}

class Record {
  /** @param {string} runner */
  constructor(runner) {
    this.path = path.join(home, "records", `node-${process.hrtime.bigint()}-${process.pid}.jsonl`);
    this.fd = openSync(this.path, "ax");
    this.runner = runner;
    this.red = false;
    this.put({ runner, dir: process.cwd() });
  }

  /** @param {object} entry */
  put(entry) {
    writeSync(this.fd, JSON.stringify(entry) + "\n");
  }

  /** @param {Test} test */
  test(test) {
    this.red ||= test.status === "failed";
    this.put({ test });
  }

  /**
   * @param {string} file
   * @param {string} output
   */
  broken(file, output) {
    this.red = true;
    this.put({ broken: { suite: file, path: file, output } });
  }

  /**
   * Notes an error that the process may not outlive.
   * @param {string} file
   * @param {string} output
   */
  crash(file, output) {
    this.put({ crash: { suite: file, path: file, output } });
  }

  /** @param {string} incomplete */
  doubt(incomplete) {
    this.put({ incomplete });
  }

  /**
   * Ends the record of a runner that cannot be followed, so that only its exit status is seen.
   * @param {string} why
   */
  standDown(why) {
    this.put({ unread: why, exit: 0 });
  }

  /**
   * Ends the record of a runner that gave no results. In a version that we have run, something cut it short.
   * A later one may only have changed its ways, which is no fault of the project's.
   * @param {string} entry The runner's script.
   * @param {number} newest The newest major version that we have run.
   * @param {number | string | null | undefined} status
   */
  unreported(entry, newest, status) {
    const version = versionOf(entry);
    if (parseInt(version) > newest) return this.standDown(`version ${version} is newer than loopproof knows`);
    this.doubt(`${this.runner} exited before it reported`);
    this.end(status);
  }

  /** @param {number | string | null | undefined} status */
  end(status) {
    this.put({ exit: Number(status) || 0 });
  }
}

/** Takes the probe out of the environment, so that runners started by tests are left alone. */
function leave() {
  const env = process.env;
  const marker = path.basename(home);
  /** @type {{carriers: {variable: string, option?: string}[]}} */
  const { carriers } = JSON.parse(readFileSync(path.join(home, "folders.json"), "utf8"));
  for (const { variable, option } of carriers) {
    const value = env[variable] ?? "";
    const kept = option ? value.replace(new RegExp(option, "g"), "") : value.split(path.delimiter).filter((dir) => !dir.includes(marker)).join(path.delimiter);
    if (kept) env[variable] = kept;
    else delete env[variable];
  }
}

/**
 * Gives an error's message and the frames that are not the runner's own.
 * @param {any} error
 * @returns {string}
 */
function describe(error) {
  const message = String(error?.message ?? error);
  const stack = typeof error?.stack === "string" ? error.stack : "";
  const text = stack.includes(message) ? stack : `${message}\n${stack}`;
  const own = text.split("\n").filter((/** @type {string} */ line) => !/^\s+at .*(node:|node_modules|<anonymous>\)$|loopproof-probe)/.test(line));
  return [own.join("\n").trimEnd(), error?.diff].filter(Boolean).join("\n");
}

/**
 * Rewrites the options of this process, up to any "--".
 * @param {RegExp} unwanted
 * @param {string[]} added
 */
function rewriteArguments(unwanted, added) {
  const args = process.argv.splice(2);
  const rest = args.includes("--") ? args.splice(args.indexOf("--")) : [];
  const kept = args.filter((arg, i) => !unwanted.test(arg) && !(/^(\d+|true|false)$/.test(arg) && unwanted.test(args[i - 1] ?? "") && !args[i - 1].includes("=")));
  process.argv.push(...kept, ...added, ...rest);
}

module.exports = { Record, describe, home, leave, rewriteArguments };
