import { add } from "../rig/vector.js";
import { design } from "./design.js";
import { PLATEAU } from "./island.js";
import { box, glowing, lathe, loft, rectangle, ring, wall } from "./shapes.js";

/** @import { Face } from "../rig/pack.js" */
/** @import { Vec } from "../rig/vector.js" */

const [IRON, MASONRY, WINDOW] = ["#34384a", "#a79c96", "#ffcf7a"];
const RADIUS = 3.1;

/** @type {Vec} */
const foot = [5, PLATEAU, 0];
const gallery = add(foot, [0, design.towerHeight, 0]);

export const lampPosition = add(gallery, [0, 2.6, 0]);

/** @param {number} height */
const radiusAt = (height) => RADIUS * (1 - (design.towerTaper * height) / design.towerHeight);

export function tower() {
  const { bands, towerHeight, towerSides } = design;
  const shaft = Array.from({ length: bands }, (_, i) => {
    const [from, to] = [(towerHeight * i) / bands, (towerHeight * (i + 1)) / bands];
    return lathe(foot, towerSides, [[radiusAt(from), from], [radiusAt(to), to]], i % 2 ? design.trimColour : design.wallColour);
  });
  const plinth = lathe(foot, towerSides, [[RADIUS + 0.5, 0], [RADIUS + 0.3, 0.9]], MASONRY);
  return [...shaft.flat(), ...plinth, ...(design.windows ? towerWindows() : [])];
}

function towerWindows() {
  return [0.3, 0.5, 0.7, 0.87].flatMap((part, i) => {
    const height = part * design.towerHeight - 0.6;
    const through = 2 * radiusAt(height);
    /** @type {(width: number, tall: number, depth: number) => Vec} */
    const size = (width, tall, depth) => (i % 2 ? [depth, tall, width] : [width, tall, depth]);
    return [
      ...box(add(foot, [0, height - 0.12, 0]), size(0.8, 1.24, through), IRON),
      ...glowing(box(add(foot, [0, height, 0]), size(0.54, 1, through + 0.04), WINDOW)),
    ];
  });
}

export const door = () => box(add(foot, [0, 0, RADIUS + 0.1]), [1.2, 2.2, 1], "#4a3a3a");

export function lantern() {
  const { towerSides: sides, trimColour } = design;
  const neck = radiusAt(design.towerHeight);
  /** @type {(radius: number, count: number, from: number, height: number) => Face[]} */
  const bars = (radius, count, from, height) => ring(add(gallery, [0, from, 0]), count, () => radius).flatMap((at) => box(at, [0.08, height, 0.08], IRON));
  const hoop = (/** @type {number} */ height) => ring(add(gallery, [0, height, 0]), 20, () => neck + 0.9);
  const rail = (/** @type {number} */ height) => wall(hoop(height), hoop(height + 0.08), IRON);
  const glass = lathe(gallery, 10, [[1.3, 1.5], [1.3, 3.6]], design.lampLit ? "#ffd98c" : "#56688c");
  return [
    ...lathe(gallery, sides, [[neck, -0.9], [neck + 0.8, 0]], design.wallColour),
    ...lathe(gallery, sides, [[neck + 0.8, 0], [neck + 1, 0], [neck + 1, 0.3]], IRON),
    ...lathe(gallery, 10, [[1.42, 0.3], [1.42, 1.5]], trimColour),
    ...(design.lampLit ? glowing(glass) : glass),
    ...bars(1.33, 10, 1.5, 2.1),
    ...lathe(gallery, 10, [[1.3, 3.6], [1.75, 3.6], [1.75, 3.78], [1.15, 4.55], [0.25, 5.1]], trimColour),
    ...lathe(gallery, 8, [[0.12, 5.1], [0.3, 5.35], [0.06, 5.65], [0.02, 6.5]], IRON),
    ...(design.railing ? [...bars(neck + 0.9, 20, 0.3, 1.1), ...rail(0.85), ...rail(1.36)] : []),
  ];
}

export function cottage() {
  /** @type {(x: number, y: number, z: number) => Vec} */
  const at = (x, y, z) => [design.cottageX + x, PLATEAU + y, 1 + z];
  const panes = [...[-2.3, 2.3].map((x) => box(at(x, 1.1, 0), [1, 1.1, 5.06], WINDOW)), box(at(0, 1.1, 0), [7.56, 1.1, 1], WINDOW)];
  return [
    ...box(at(0, 0, 0), [7.5, 3, 5], design.wallColour),
    ...loft([rectangle(at(0, 2.9, 0), 7.5, 5), rectangle(at(0, 2.9, 0), 8.3, 5.9), rectangle(at(0, 5.2, 0), 5.6, 0.1)], design.trimColour),
    ...box(at(-1.9, 4, 0.3), [0.8, 2, 0.8], MASONRY),
    ...box(at(0, 0, 2.5), [1.05, 2.1, 0.1], "#2f5f8a"),
    ...(design.windows ? glowing(panes.flat()) : []),
  ];
}
