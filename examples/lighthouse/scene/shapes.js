import { add } from "../rig/vector.js";

/** @import { Face } from "../rig/pack.js" */
/** @import { Vec } from "../rig/vector.js" */

/**
 * A repeatable stream of numbers from 0 to 1.
 * @param {number} seed
 */
export function chance(seed) {
  return () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** @type {(points: Vec[], colour: string) => Face[]} A convex polygon. */
export const polygon = (points, colour) => points.slice(2).map((point, i) => ({ colour, corners: [points[0], points[i + 1], point] }));

/** @type {(centre: Vec, sides: number, radius: (side: number) => number) => Vec[]} A level ring, counter-clockwise from above. */
export const ring = (centre, sides, radius) =>
  Array.from({ length: sides }, (_, i) => {
    const [angle, r] = [((i + 0.5) / sides) * 2 * Math.PI, radius(i)];
    return add(centre, [r * Math.sin(angle), 0, r * Math.cos(angle)]);
  });

/** @type {(lower: Vec[], upper: Vec[], colour: string) => Face[]} A skin between two rings of equal length. */
export const wall = (lower, upper, colour) =>
  upper.flatMap((_, i) => {
    const next = (i + 1) % upper.length;
    return polygon([lower[i], lower[next], upper[next], upper[i]], colour);
  });

/** @type {(rings: Vec[][], colour: string) => Face[]} Walls from the lowest ring to the highest, and a lid. */
export const loft = (rings, colour) => [
  ...rings.slice(1).flatMap((upper, level) => wall(rings[level], upper, colour)),
  ...polygon(rings[rings.length - 1], colour),
];

/** @type {(foot: Vec, sides: number, profile: [radius: number, height: number][], colour: string) => Face[]} */
export const lathe = (foot, sides, profile, colour) =>
  loft(profile.map(([radius, height]) => ring(add(foot, [0, height, 0]), sides, () => radius)), colour);

/** @type {(centre: Vec, width: number, depth: number) => Vec[]} */
export const rectangle = (centre, width, depth) =>
  [[1, 1], [1, -1], [-1, -1], [-1, 1]].map(([x, z]) => add(centre, [(x * width) / 2, 0, (z * depth) / 2]));

/** @type {(foot: Vec, size: Vec, colour: string) => Face[]} */
export const box = (foot, [width, height, depth], colour) =>
  loft([rectangle(foot, width, depth), rectangle(add(foot, [0, height, 0]), width, depth)], colour);

/** @type {(faces: Face[]) => Face[]} */
export const glowing = (faces) => faces.map((face) => ({ ...face, glows: true }));
