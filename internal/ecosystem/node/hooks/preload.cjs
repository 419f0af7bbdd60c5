// @ts-check
// Loaded into every node process of a check. It acts only in those that are
// a test runner, or a tool that would watch or answer from a cache.
"use strict";

// Deno obeys NODE_OPTIONS too, and would deny the hooks all that they need.
// @ts-expect-error A CommonJS module may return.
if (process.versions.deno) return;

const fs = require("node:fs");
const path = require("node:path");
const { home, leave, rewriteArguments } = require("./record.cjs");

/** The real path of the script that node was asked to run, with slashes. */
function entryScript() {
  const script = process.argv[1] ?? "";
  try {
    return fs.realpathSync(script).replaceAll("\\", "/");
  } catch {
    return script.replaceAll("\\", "/"); // Inside one of Yarn's archives, or not a file.
  }
}

/** The shim leaves PATH as it starts node, and scripts that this process runs need it again. */
function restoreShim() {
  const folder = path.join(home, "bin", "node");
  const search = process.env.PATH ?? "";
  if (fs.existsSync(folder) && !search.includes(folder)) process.env.PATH = folder + path.delimiter + search;
}

function main() {
  const entry = entryScript();
  const args = process.argv.slice(2);
  if (process.execArgv.includes("--test")) {
    require("./nodetest.cjs").watchRunner();
  } else if (process.env.NODE_TEST_CONTEXT) {
    require("./nodetest.cjs").watchFile(entry);
  } else if (/\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/.test(entry)) {
    require("./vitest.cjs").watch(entry, args);
  } else if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(entry)) {
    require("./jest.cjs").watch(entry, args);
  } else if (/\/(typescript\/bin\/tsc|vue-tsc\/bin\/vue-tsc\.js)$/.test(entry)) {
    const builds = /^(-b|--build)$/.test(args[0] ?? "") && !args.includes("--clean");
    rewriteArguments(/^(-w|--watch)$/, builds ? ["--force"] : []);
  } else if (entry.endsWith("/eslint/bin/eslint.js")) {
    if (args.includes("--cache")) rewriteArguments(/^--cache-strategy=/, ["--cache-strategy=content"]);
  } else if (/\/node_modules\/mocha\/(bin\/|lib\/cli\/cli\.js$)/.test(entry)) {
    require("./mocha.cjs").watch(entry);
  } else if (/\/node_modules\/ava\/(entrypoints\/)?cli\.m?js$/.test(entry)) {
    require("./ava.cjs").watch(entry, args);
  } else if (/\/node_modules\/(mocha|ava|tap|tape|uvu|jasmine|karma|cypress|playwright|@playwright\/test)\//.test(entry)) {
    rewriteArguments(/^--watch$/, []);
    leave();
    if (/\/node_modules\/(playwright|@playwright\/test)\//.test(entry)) {
      if (args[0] === "test") require("./playwright.cjs").watch(entry, args);
      require("./ports.cjs").watch(entry);
    }
  } else if (!entry.includes("/node_modules/") && require("./nodetest.cjs").declaresTests(entry)) {
    require("./nodetest.cjs").watchFile(entry);
  } else {
    restoreShim();
  }
}

if (require("node:worker_threads").isMainThread) main();
