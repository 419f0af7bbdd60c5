/** @typedef {[number, number, number]} Vec */

/** @type {(a: Vec, b: Vec) => Vec} */
export const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];

/** @type {(a: Vec, k: number) => Vec} */
export const scale = (a, k) => [a[0] * k, a[1] * k, a[2] * k];

/** @type {(a: Vec, b: Vec) => Vec} */
export const subtract = (a, b) => add(a, scale(b, -1));

/** @type {(a: Vec, b: Vec) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vec, b: Vec) => Vec} */
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(a: Vec) => Vec} */
export const unit = (a) => scale(a, 1 / (Math.hypot(...a) || 1));

/**
 * The right, up and forward axes of something that looks along a direction.
 * @param {Vec} direction
 * @returns {number[]} a 3x3 matrix, by columns
 */
export function axes(direction) {
  const forward = unit(direction);
  const right = unit(cross(forward, [0, 1, 0]));
  return [...right, ...cross(right, forward), ...forward];
}
