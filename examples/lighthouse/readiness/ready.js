// The readiness command. It reports each item with the hashes that its files had
// at the sign-off, and loopproof calls the item stale if they differ now.
//
// After you change the rig, the references or the checks, sign off again:
//     node readiness/ready.js --sign-off
import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { swatches } from "../rig/chart.js";
import { CHART_RECORD, items } from "./items.js";

const SIGNED_OFF = "readiness/signed-off.json";

const hash = (/** @type {string} */ file) => createHash("sha256").update(readFileSync(file)).digest("hex");

function signOff() {
  const capture = `loopproof browser capture --static . --view "chart@${swatches.length * 32}x32=/?view=chart" --ready window.shot --out readiness`;
  writeFileSync(CHART_RECORD, execSync(capture));
  const files = Object.values(items).flatMap((item) => (item.live ? [] : item.files));
  writeFileSync(SIGNED_OFF, `${JSON.stringify(Object.fromEntries(files.sort().map((file) => [file, hash(file)])), null, 2)}\n`);
}

if (process.argv.includes("--sign-off")) signOff();

/** @type {Record<string, string>} */
const signed = JSON.parse(readFileSync(SIGNED_OFF, "utf8"));

const report = Object.entries(items).map(([id, { files, live, verify }]) => {
  try {
    verify();
    const unsigned = files.find((path) => !live && !signed[path]);
    if (unsigned) throw new Error(`${unsigned} has not been signed off`);
    return { id, status: "resolved", files: files.map((path) => ({ path, sha256: live ? hash(path) : signed[path] })) };
  } catch (error) {
    console.error(`${id}: ${error instanceof Error ? error.message : error}`);
    return { id, status: "unresolved", files: [] };
  }
});
console.log(JSON.stringify({ items: report }));
