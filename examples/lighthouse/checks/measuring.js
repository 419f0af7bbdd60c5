import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { cross, dot, subtract } from "../rig/vector.js";

/** @import { Face } from "../rig/pack.js" */
/** @import { Vec } from "../rig/vector.js" */

/**
 * Keeps a measurement with the check's evidence, and requires it to be in range.
 * @type {(name: string, value: number, least: number, most: number) => void}
 */
export function within(name, value, least, most) {
  const out = process.env.LOOPPROOF_OUT;
  if (out) appendFileSync(join(out, "measurements.jsonl"), `${JSON.stringify({ name, value, least, most })}\n`);
  const allowed = most === Infinity ? `${least} or more` : `from ${least} to ${most}`;
  assert.ok(value >= least && value <= most, `${name} is ${Number(value.toFixed(2))}, and must be ${allowed}`);
}

/** @param {Face[]} faces */
export const cornersOf = (faces) => faces.flatMap((face) => face.corners);

/** @param {Face[]} faces */
export function bounds(faces) {
  const along = [0, 1, 2].map((axis) => cornersOf(faces).map((corner) => corner[axis]));
  const [low, high] = [along.map((values) => Math.min(...values)), along.map((values) => Math.max(...values))];
  return { low, high, size: high.map((value, axis) => value - low[axis]) };
}

/**
 * The gap between two parts' bounding boxes, which is negative if they overlap.
 * @type {(a: Face[], b: Face[]) => number}
 */
export function clearance(a, b) {
  const [first, second] = [bounds(a), bounds(b)];
  return Math.max(...[0, 1, 2].map((axis) => Math.max(first.low[axis] - second.high[axis], second.low[axis] - first.high[axis])));
}

/**
 * How far a ray goes before it meets a face, in lengths of its direction.
 * @type {(from: Vec, direction: Vec, faces: Face[]) => number}
 */
export function reach(from, direction, faces) {
  return faces.reduce((nearest, { corners }) => {
    const normal = cross(subtract(corners[1], corners[0]), subtract(corners[2], corners[0]));
    const distance = dot(subtract(corners[0], from), normal) / dot(direction, normal);
    const turns = corners.map((corner, i) => dot(direction, cross(subtract(corner, from), subtract(corners[(i + 1) % 3], from))));
    const inside = turns.every((turn) => turn >= 0) || turns.every((turn) => turn <= 0);
    return inside && distance >= 0 ? Math.min(nearest, distance) : nearest;
  }, Infinity);
}
