// @ts-check
// Reads which tests to run, as results/only.go writes it. With none, all run.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { home } = require("./record.cjs");

/** @returns {{file: string, titles: string[]}[]} */
function selected() {
  const list = path.join(home, "only.txt");
  if (!fs.existsSync(list)) return [];
  const root = fs.realpathSync(JSON.parse(fs.readFileSync(path.join(home, "folders.json"), "utf8")).roots[0]);
  return fs.readFileSync(list, "utf8").split("\n").filter(Boolean).map((line) => {
    const [file, name] = line.split("\t");
    // A repeated name has been given a number.
    return { file: path.join(root, file), titles: name.replace(/ #\d+$/, "").split(" > ") };
  });
}

/** @param {string} text */
function escape(text) {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/**
 * Gives a pattern for the tests that are selected by name.
 * @param {{titles: string[]}[]} tests
 */
function namePattern(tests) {
  return tests.filter(({ titles }) => !asksForList(titles)).map(({ titles }) => escape(titles.at(-1) ?? "")).join("|");
}

/** @param {string[]} titles */
function asksForList(titles) {
  return titles.length === 1 && titles[0] === "";
}

/**
 * Gives the arguments that narrow jest or vitest, unless the command picks tests by name itself.
 * Both list the other tests of the files as skipped.
 * @param {string[]} args
 * @param {(file: string) => string} filter gives the argument that picks a file
 */
function narrowing(args, filter) {
  const tests = selected();
  if (tests.length === 0 || args.some((arg) => /^(-t|--(testNamePattern|test-name-pattern))(=|$)|^(--|related|--findRelatedTests)$/.test(arg))) return [];
  const mayBeEmpty = args.some((arg) => /^--pass-?with-?no-?tests/i.test(arg)) ? [] : ["--passWithNoTests=true"];
  return [...mayBeEmpty, `--testNamePattern=(?:${namePattern(tests)})`, ...new Set(tests.map(({ file }) => filter(file)))];
}

module.exports = { asksForList, escape, namePattern, narrowing, selected };
