/** @import { Vec } from "./vector.js" */

/** @typedef {{ eye: Vec, target: Vec, fov: number }} Camera The field of view is vertical, in degrees. */

/** @type {Record<string, Camera>} */
export const cameras = {
  front: { eye: [-4, 7, 78], target: [-7, 13, 0], fov: 32 },
  side: { eye: [76, 15, 40], target: [-4, 12, 12], fov: 34 },
  lantern: { eye: [-9, 25, 22], target: [2, 25.4, 0], fov: 28 },
};

/**
 * The camera for a person who just opens the page.
 * @param {number} seconds
 * @returns {Camera}
 */
export function orbit(seconds) {
  const angle = seconds / 20;
  return { eye: [80 * Math.sin(angle), 11, 80 * Math.cos(angle)], target: [0, 13, 0], fov: 34 };
}
