// A SCRIPTED builder. It calls no model and does not read its prompt: it makes
// the same five edits to scene/design.js, so that every run tells one story.
import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { reportUsage } from "./usage.js";

/** @typedef {typeof import("../scene/design.js").design} Design */

/** @type {Design} */
const painted = {
  towerHeight: 17, towerSides: 20, towerTaper: 0.38, bands: 5, wallColour: "#f4ede0", trimColour: "#c8402f",
  railing: false, windows: false, lampLit: true, cottageX: -7, boulders: 5, pines: 0, landing: false, gulls: 0,
};

/** @type {Design} */
const finished = { ...painted, railing: true, windows: true, boulders: 16, pines: 6, landing: true };

/** @type {[summary: string, design: Design][]} */
const attempts = [
  ["painted the tower, and moved the cottage up against it", { ...painted, cottageX: 1 }],
  ["moved the cottage clear of the tower", painted],
  ["tried a plain prism in green and yellow", { ...painted, towerSides: 4, towerTaper: 0.1, bands: 9, wallColour: "#e3cf4f", trimColour: "#2f9e44" }],
  ["added the railing, windows, pines and landing, and turned the lamp off to see them", { ...finished, lampLit: false }],
  ["lit the lamp again", finished],
];

const iteration = Number(process.env.LOOPPROOF_ITERATION ?? attempts.length);
const [summary, design] = attempts[Math.min(iteration, attempts.length) - 1];

const file = new URL("../scene/design.js", import.meta.url);
const values = new Map(Object.entries(design));
writeFileSync(file, readFileSync(file, "utf8").replace(/^ {2}(\w+): .*,/gm, (_, key) => `  ${key}: ${JSON.stringify(values.get(key))},`));

reportUsage("scripted-builder");
console.log(`scripted builder: ${summary}`);
if (process.env.LOOPPROOF_RUN_ID) {
  execSync('loopproof claim "The scene loads, is to scale, and has nothing inside anything else" --cite check:browser --cite check:scale --cite check:collision');
}
