/** @import { Vec } from "./vector.js" */

/**
 * Dusk. Colours are linear. A fixed view is drawn at one moment of it.
 * @type {{ toSun: Vec, sunlight: Vec, skylight: Vec, sealight: Vec, seconds: number }}
 */
export const lighting = {
  toSun: [-0.99, 0.115, 0.06],
  sunlight: [1.5, 0.82, 0.42],
  skylight: [0.3, 0.3, 0.5],
  sealight: [0.16, 0.14, 0.24],
  seconds: 0,
};
