import test from "node:test";
import { cameras } from "../rig/cameras.js";
import { subtract, unit } from "../rig/vector.js";
import { buildModel } from "../scene/model.js";
import { bounds, clearance, cornersOf, reach, within } from "./measuring.js";

const { parts } = buildModel();

/** @type {(x: number, z: number, faces: import("../rig/pack.js").Face[]) => number} */
const topAt = (x, z, faces) => 100 - reach([x, 100, z], [0, -1, 0], faces);

test("a person can pass between the cottage and the tower", () => {
  within("the gap between cottage and tower in metres", clearance(parts.cottage, parts.tower), 1, Infinity);
});

for (const name of ["tower", "cottage"]) {
  test(`the ${name} stands on the ground`, () => {
    const floor = bounds(parts[name]).low[1];
    const misses = cornersOf(parts[name]).filter(([, y]) => y === floor).map(([x, y, z]) => Math.abs(y - topAt(x, z, parts.island)));
    within(`the ${name}'s distance from the ground in metres`, Math.max(...misses), 0, 0.1);
  });
}

test("the boat is clear of the rocks and the jetty", () => {
  const solid = [...parts.island, ...parts.boulders, ...parts.landing];
  within("the number of the boat's corners aground", cornersOf(parts.boat).filter(([x, , z]) => topAt(x, z, solid) > 0.1).length, 0, 0);
});

test("nothing stands right in front of a camera", () => {
  for (const [id, { eye, target }] of Object.entries(cameras)) {
    const clear = reach(eye, unit(subtract(target, eye)), Object.values(parts).flat());
    within(`the clear distance before the ${id} camera in metres`, Math.min(clear, 100), 10, 100);
  }
});
