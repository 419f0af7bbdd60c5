// A test chart, which goes through the same exporter and renderer as the scene.

/** @import { Camera } from "./cameras.js" */
/** @import { Face, Model } from "./pack.js" */

/** Upright strips, from left to right. The last is lit; the others show their own colour. */
export const swatches = ["#c8402f", "#2f9e44", "#3b5bdb", "#f4ede0", "#202430", "#b0b0b0"];

/** @type {Camera} It sees just the strips, in a viewport as many times wider than high as there are strips. */
export const chartCamera = { eye: [0, 10, 2], target: [0, 10, 0], fov: 90 };

/** @type {Model} */
export const chart = {
  lamp: null,
  parts: {
    strips: swatches.flatMap((colour, i) => {
      const [left, right] = [i * 4 - swatches.length * 2, (i + 1) * 4 - swatches.length * 2];
      const glows = i < swatches.length - 1;
      return /** @type {Face[]} */ ([
        { colour, glows, corners: [[left, 8, 0], [right, 8, 0], [right, 12, 0]] },
        { colour, glows, corners: [[left, 8, 0], [right, 12, 0], [left, 12, 0]] },
      ]);
    }),
  },
};
