// Scores a picture by how near its pixels are to a reference's. That is enough
// to drive a demonstration. It is not taste.

/** @import { Picture } from "./png.js" */

/** @typedef {{ outline: number, redness: number, blueness: number, edges: number, peak: number }} Tile */
/** @typedef {{ score: number, region: string }} Measure The region is where the picture is furthest off. */

const [COLUMNS, ROWS] = [40, 24];

/** Most of a frame is sea and sky, so only its worst tiles count. */
const WORST = 48;

/** A step in brightness above this is the outline of something. */
const OUTLINE = 20;

/** @type {Record<string, { gap: (a: Tile, b: Tile) => number, halvesAt: number }>} */
const categories = {
  form: { gap: (a, b) => Math.abs(a.outline - b.outline), halvesAt: 0.16 },
  colour: { gap: (a, b) => Math.hypot(a.redness - b.redness, a.blueness - b.blueness), halvesAt: 58 },
  detail: { gap: (a, b) => Math.abs(a.edges - b.edges), halvesAt: 14 },
  light: { gap: (a, b) => Math.abs(a.peak - b.peak), halvesAt: 80 },
};

/** @param {number[]} pixel */
const luminance = ([r, g, b]) => 0.3 * r + 0.59 * g + 0.11 * b;

/** @param {number[]} values */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** @type {(picture: Picture) => Tile[]} */
function tiles({ width, height, at }) {
  const share = (COLUMNS * ROWS) / (width * height);
  const all = Array.from({ length: COLUMNS * ROWS }, () => ({ outline: 0, redness: 0, blueness: 0, edges: 0, peak: 0 }));
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const tile = all[Math.floor((y * ROWS) / height) * COLUMNS + Math.floor((x * COLUMNS) / width)];
      const pixel = at(x, y);
      const light = luminance(pixel);
      const edge = Math.hypot(light - luminance(at(Math.max(x - 1, 0), y)), light - luminance(at(x, Math.max(y - 1, 0))));
      tile.outline += edge > OUTLINE ? share : 0;
      tile.redness += (pixel[0] - light) * share;
      tile.blueness += (pixel[2] - light) * share;
      tile.edges += edge * share;
      tile.peak = Math.max(tile.peak, light);
    }
  }
  return all;
}

/** @param {number} tile */
function regionOf(tile) {
  const [row, column] = [Math.floor(tile / COLUMNS) / ROWS, (tile % COLUMNS) / COLUMNS];
  return `${["upper", "middle", "lower"][Math.floor(row * 3)]} ${["left", "centre", "right"][Math.floor(column * 3)]}`;
}

/**
 * @param {Picture} picture
 * @param {Picture} reference
 * @returns {Record<string, Measure>} by category, from 0 to 10
 */
export function measure(picture, reference) {
  const [seen, wanted] = [tiles(picture), tiles(reference)];
  return Object.fromEntries(
    Object.entries(categories).map(([id, { gap, halvesAt }]) => {
      const worst = seen.map((tile, i) => ({ i, off: gap(tile, wanted[i]) })).sort((a, b) => b.off - a.off).slice(0, WORST);
      return [id, { score: 10 / (1 + (mean(worst.map(({ off }) => off)) / halvesAt) ** 2), region: regionOf(worst[0].i) }];
    }),
  );
}

/**
 * The brightness of the lantern's glass, which the lantern camera has right of centre.
 * @param {Picture} closeUp
 */
export function lamplight({ width, height, at }) {
  const across = Array.from({ length: 20 }, (_, i) => 0.575 + i * 0.004);
  return mean(across.map((x) => luminance(at(Math.floor(x * width), Math.floor(0.48 * height)))));
}
