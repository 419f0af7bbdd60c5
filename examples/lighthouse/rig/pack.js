// Exports a model as the one buffer that the renderer draws.
import { cross, subtract, unit } from "./vector.js";

/** @import { Vec } from "./vector.js" */

/**
 * @typedef {object} Face A flat triangle, counter-clockwise from outside.
 * @property {[Vec, Vec, Vec]} corners in metres; y is up, and the sea is at 0
 * @property {string} colour as in "#c8402f"
 * @property {boolean} [glows] it shows its own colour, whatever the light
 */

/**
 * @typedef {object} Model
 * @property {Record<string, Face[]>} parts
 * @property {Vec | null} lamp where the beams start, if the lamp is lit
 */

/** Position, normal, colour and glow. */
export const FLOATS_PER_CORNER = 10;

/** @param {string} colour */
export const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

/** @param {Face} face */
export const normalOf = ({ corners: [a, b, c] }) => unit(cross(subtract(b, a), subtract(c, a)));

/** @param {Model} model */
export function pack(model) {
  const faces = Object.values(model.parts).flat();
  return Float32Array.from(
    faces.flatMap((face) => {
      const linear = channels(face.colour).map((level) => (level / 255) ** 2.2);
      return face.corners.flatMap((corner) => [...corner, ...normalOf(face), ...linear, face.glows ? 1 : 0]);
    }),
  );
}
