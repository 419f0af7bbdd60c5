import { normalOf } from "../rig/pack.js";
import { add } from "../rig/vector.js";
import { box, chance, lathe, loft, polygon, ring } from "./shapes.js";

/** @import { Face } from "../rig/pack.js" */
/** @import { Vec } from "../rig/vector.js" */

/** The height of the level ground on top. */
export const PLATEAU = 6;

const STONE = ["#7d7480", "#8b7f83", "#6c6674", "#968884"];
const TURF = ["#7f9c55", "#87a35a", "#779450"];
const [SURF, TIMBER] = ["#c3cfe0", "#8a6446"];

/** @type {(faces: Face[], random: () => number, turfAbove: number) => Face[]} */
const weathered = (faces, random, turfAbove) =>
  faces.map((face) => {
    const grassy = normalOf(face)[1] > 0.8 && face.corners.every(([, y]) => y > turfAbove);
    const shades = grassy ? TURF : STONE;
    return { ...face, colour: shades[Math.floor(random() * shades.length)] };
  });

export function island() {
  const random = chance(7);
  const coast = Array.from({ length: 22 }, () => 0.9 + random() * 0.2);
  const levels = [[15.5, -0.6], [13.6, 1.6], [12.4, 3.9], [11, 5.3], [8.8, PLATEAU]];
  const rings = levels.map(([radius, height]) =>
    ring([0, height, 0], coast.length, (i) => radius * coast[i] + random() * 1.3 - 0.6).map(
      ([x, y, z]) => /** @type {Vec} */ ([x * 1.45 - 1, height === PLATEAU ? y : y + random() * 1.1 - 0.6, z]),
    ),
  );
  const surf = rings[0].map(([x, , z]) => /** @type {Vec} */ ([x * (1.01 + random() * 0.05), 0.03, z * (1.01 + random() * 0.07)]));
  return [...weathered(loft(rings, ""), random, 4), ...polygon([[0, 0.03, 0], ...surf, surf[0]], SURF)];
}

/** @param {number} count */
export function boulders(count) {
  const random = chance(21);
  return Array.from({ length: count }, (_, i) => {
    // They leave the landing clear.
    const [angle, out] = [0.45 + ((i * 0.618) % 1) * 5.1, random()];
    const size = i < 3 ? 3.4 - i * 0.5 : 0.8 + random() * 1.5;
    /** @type {Vec} */
    const foot = [(22 + out * 9) * Math.sin(angle) - 1, 0, (15.5 + out * 7) * Math.cos(angle)];
    const rings = [[1.1, -0.3], [0.85, 0.7], [0.35, 1.25]].map(([radius, height]) =>
      ring(add(foot, [random() * 0.6, height * size, 0]), 6, () => size * radius * (0.75 + random() * 0.5)),
    );
    return [...weathered(loft(rings, ""), random, Infinity), ...polygon(ring(add(foot, [0, 0.02, 0]), 9, () => size * (1.2 + random() * 0.3)), SURF)];
  }).flat();
}

/** @param {number} count */
export function pines(count) {
  const spots = [[-13.5, -2.5, 6.4], [-11, -5.5, 7.6], [-15, 1.5, 4.4], [-2, -6, 5.8], [11.5, -3, 4.2], [-6.5, -6.5, 6.2]];
  return spots.slice(0, count).flatMap(([x, z, height]) => {
    /** @type {Vec} */
    const foot = [x, PLATEAU - 0.8, z];
    const tiers = [0.22, 0.42, 0.62].flatMap((from) =>
      lathe(foot, 7, [[0.1, from * height], [(0.36 - from * 0.28) * height, from * height], [0, (from + 0.42) * height]], "#3f7058"),
    );
    return [...lathe(foot, 5, [[0.22, 0], [0.16, height / 3]], TIMBER), ...tiers];
  });
}

/** Steps down the cliff, and a jetty. */
export function landing() {
  const steps = Array.from({ length: 12 }, (_, i) => box([-1.5, 0, 9 + i * 0.62], [1.8, PLATEAU - i * 0.42, 0.62], "#b3a79e"));
  const planks = Array.from({ length: 12 }, (_, i) => box([-1.8 - i * 0.7, 1, 17.4], [0.6, 0.16, 2.2], TIMBER));
  const piles = [-2, -5.6, -9.3].flatMap((x) => [16.3, 18.5].map((z) => lathe([x, -0.5, z], 6, [[0.16, 0], [0.16, 2.3]], "#5c4434")));
  return [...steps, ...planks, ...piles].flat();
}

export function boat() {
  /** @type {(x: number, y: number, z: number) => Vec} */
  const at = (x, y, z) => [x - 15, y, z + 22];
  /** @type {(y: number, k: number) => Vec[]} */
  const outline = (y, k) => [[2.2, 0.7], [2.2, -0.7], [-0.6, -0.95], [-2.9, 0], [-0.6, 0.95]].map(([x, z]) => at(x * k, y, z * k));
  return [
    ...loft([outline(-0.2, 0.7), outline(0.6, 0.97)], "#2f5f8a"),
    ...loft([outline(0.6, 1), outline(0.78, 1.02)], "#f4ede0"),
    ...lathe(at(-0.6, 0.7, 0), 5, [[0.07, 0], [0.05, 5.4]], TIMBER),
    ...polygon([at(-0.45, 1.3, 0), at(2.2, 1.4, 0.9), at(-0.5, 6, 0)], "#fff4e0"),
    ...polygon([at(-2.8, 1, 0), at(-0.8, 1.2, 0.7), at(-0.7, 5.3, 0)], "#e8b48a"),
  ];
}

/** @param {number} count */
export function gulls(count) {
  const random = chance(5);
  return Array.from({ length: count }, () => {
    /** @type {Vec} */
    const body = [-24 + random() * 17, 17 + random() * 6, random() * 14 - 4];
    return [-1, 1].flatMap((side) =>
      polygon([body, add(body, [side * 0.4, 0.16, 0.3]), add(body, [side * 0.95, 0.2, -side * 0.4]), add(body, [side * 0.4, 0.4, -0.3])], "#3a3450"),
    );
  }).flat();
}
