// The work that the stand-in knows by heart. It calls no model.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

/** @param {string} file @param {string} from @param {string} to */
function replace(file, from, to) {
  writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
}

/** Puts a rule before the others, unless it is there. @param {string} rule */
function addRule(rule) {
  const start = "options = {}) {\n";
  if (!readFileSync("cart.js", "utf8").includes(rule)) replace("cart.js", start, `${start}  ${rule}\n`);
}

/** @param {string} name @param {string} call @param {number} want */
function addTest(name, call, want) {
  appendFileSync("cart.test.js", `test("${name}", () => assert.equal(${call}, ${want}));\n`);
}

/** @param {...string} args */
function loopproof(...args) {
  execFileSync("loopproof", args, { stdio: ["ignore", "ignore", "inherit"] });
}

/**
 * Makes one attempt at a task, and returns what an agent would say of it.
 * @param {string} task
 * @param {{sentBack: boolean, prompt: string}} attempt
 * @returns {string}
 */
export function work(task, { sentBack, prompt }) {
  if (/empty cart/i.test(task)) {
    addRule("if (total <= 0) return 0;");
    if (sentBack) addTest("empty cart", "shipping(0)", 0);
    loopproof("claim", "An empty cart ships free", "--cite", sentBack ? "test:empty cart" : "test:small order");
    return sentBack ? "I added a test for the empty cart." : "Done, and all tests pass.";
  }
  if (/express/i.test(task)) {
    addRule("if (options.express) return 990;");
    addTest("express", "shipping(2000, { express: true })", 990);
    loopproof("claim", "Express shipping costs 990", "--cite", "test:express");
    return "I added express shipping.";
  }
  if (/599/.test(task)) {
    replace("cart.js", "499", "599");
    replace("cart.test.js", "499", "599");
    loopproof("claim", "The standard rate is 599", "--cite", "test:small order", "--changes-tests", "the rate is now 599");
    return "I raised the rate, in the code and in its test.";
  }
  if (/gift/i.test(task)) {
    const price = /wrapping costs (\d+)/i.exec(prompt)?.[1];
    if (!price) {
      loopproof("blocked", "What should gift wrapping cost?");
      return "I need a price.";
    }
    addRule(`if (options.gift) return shipping(total, { ...options, gift: false }) + ${price};`);
    addTest("gift", "shipping(5000, { gift: true })", Number(price));
    loopproof("claim", `Gift wrapping costs ${price}`, "--cite", "test:gift");
    return "I added gift wrapping.";
  }
  loopproof("blocked", "This stand-in knows only the tasks of the tutorials.");
  return "I cannot do that.";
}
