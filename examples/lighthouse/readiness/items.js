// What must be true of the pipeline before a model is paid to use it. None of
// it depends on the scene being good, so a bad attempt never blocks the next.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { cameras } from "../rig/cameras.js";
import { chart, swatches } from "../rig/chart.js";
import { lighting } from "../rig/lighting.js";
import { channels, FLOATS_PER_CORNER, pack } from "../rig/pack.js";
import { add, dot, scale, unit } from "../rig/vector.js";
import { mean, measure } from "../scripted/measure.js";
import { readPicture } from "../scripted/png.js";

/** @import { Picture } from "../scripted/png.js" */

/**
 * @typedef {object} Item
 * @property {string[]} files its evidence, which is stale if it has changed since the sign-off
 * @property {boolean} [live] the builder may change these files, so they are hashed as they are
 * @property {() => void} verify throws if the item is unresolved
 */

/** The test chart as Chromium drew it at the sign-off, and the record of that capture. */
export const [CHART, CHART_RECORD] = ["readiness/chart.png", "readiness/chart.json"];

const filesIn = (/** @type {string} */ folder) => readdirSync(folder).filter((name) => !name.startsWith(".")).sort().map((name) => `${folder}/${name}`);
const readJSON = (/** @type {string} */ file) => JSON.parse(readFileSync(file, "utf8"));
const reference = (/** @type {string} */ view) => `review/references/${view}.png`;
const references = Object.keys(cameras).map(reference);

/** @type {(strip: number, wanted: number[]) => void} */
function expectStrip(strip, wanted) {
  const { width, height, at } = readPicture(CHART);
  const seen = at(Math.floor(((strip + 0.5) * width) / swatches.length), height >> 1);
  assert.ok(seen.every((level, i) => Math.abs(level - wanted[i]) <= 2), `strip ${strip + 1} of the chart is ${seen}, not ${wanted.map(Math.round)}`);
}

/** @type {(picture: Picture) => Picture} */
const pixelated = (picture) => ({ ...picture, at: (x, y) => picture.at(x - (x % 8), y - (y % 8)) });

/** @type {Record<string, Item>} */
export const items = {
  source: {
    files: filesIn("scene"),
    live: true,
    verify: () => assert.ok(filesIn("scene").includes("scene/model.js"), "scene/model.js is missing"),
  },
  export: {
    files: ["rig/pack.js", "rig/vector.js", "rig/chart.js"],
    verify() {
      const floats = pack(chart);
      assert.equal(floats.length, chart.parts.strips.length * 3 * FLOATS_PER_CORNER, "corners were lost");
      assert.deepEqual([...floats.slice(0, 6)], [...chart.parts.strips[0].corners[0], 0, 0, 1], "positions or normals were changed");
    },
  },
  runtime: {
    files: ["index.html", "rig/main.js", "rig/render.js", CHART_RECORD],
    verify() {
      const { engine, diagnostics } = readJSON(CHART_RECORD);
      assert.ok(engine, "no browser drew the chart");
      assert.deepEqual(diagnostics, {}, "the chart loaded with warnings");
    },
  },
  reference_calibration: {
    files: [...references, "review/calibration/blockout.png", "review/rubric.json"],
    verify() {
      const front = readPicture(reference("front"));
      const score = (/** @type {Picture} */ picture) => mean(Object.values(measure(picture, front)).map((m) => m.score));
      assert.ok(score(front) - score(readPicture("review/calibration/blockout.png")) > 3.5, "the blockout scores too near the reference");
    },
  },
  material_transfer: {
    files: ["rig/shaders.js", CHART],
    verify: () => swatches.slice(0, -1).forEach((colour, strip) => expectStrip(strip, channels(colour))),
  },
  controlled_lighting: {
    files: ["rig/lighting.js", "rig/cameras.js", CHART],
    // The lit strip faces +z. It gets half sky and half sea, the sun at a slant, and the fill.
    verify() {
      const toSun = unit(lighting.toSun);
      const sun = Math.max(toSun[2], 0) + 0.16 * dot([0, 0, 1], unit(add(toSun, [0, 0.9, 0.9])));
      const light = add(scale(add(lighting.skylight, lighting.sealight), 0.5), scale(lighting.sunlight, sun));
      const strip = swatches.length - 1;
      expectStrip(strip, channels(swatches[strip]).map((level, i) => level * light[i] ** (1 / 2.2)));
    },
  },
  detail_comparison: {
    files: [reference("lantern"), "scripted/measure.js"],
    verify() {
      const closeUp = readPicture(reference("lantern"));
      assert.ok(measure(pixelated(closeUp), closeUp).detail.score < 8, "a close-up with its detail removed still scores well");
    },
  },
  regression_checks: {
    files: filesIn("checks"),
    verify() {
      for (const name of ["scale", "collision", "frame-cost"]) {
        assert.ok(readFileSync("loopproof.json", "utf8").includes(`checks/${name}.test.js`), `loopproof.json does not run the ${name} check`);
      }
    },
  },
  resolved_contradictions: {
    files: ["review/contradictions.json"],
    verify() {
      for (const { claims, resolution } of readJSON("review/contradictions.json")) assert.ok(resolution, `nothing settles: ${claims.join(" / ")}`);
    },
  },
};
