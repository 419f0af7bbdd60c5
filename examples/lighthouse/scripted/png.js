import { readFileSync } from "node:fs";
import { inflateSync } from "node:zlib";

/** @typedef {{ width: number, height: number, at: (x: number, y: number) => number[] }} Picture A pixel is red, green and blue, from 0 to 255. */

const BYTES_PER_PIXEL = new Map([[2, 3], [3, 1], [6, 4]]);

/**
 * Reads an 8-bit colour or palette PNG that is not interlaced.
 * @param {string | URL} file
 * @returns {Picture}
 */
export function readPicture(file) {
  const data = readFileSync(file);
  /** @type {Record<string, Buffer[]>} */
  const chunks = {};
  for (let at = 8; at + 12 <= data.length; at += 12 + data.readUInt32BE(at)) {
    (chunks[data.toString("latin1", at + 4, at + 8)] ??= []).push(data.subarray(at + 8, at + 8 + data.readUInt32BE(at)));
  }
  const header = chunks.IHDR?.[0];
  const step = header && BYTES_PER_PIXEL.get(header[9]);
  if (!step || header[8] !== 8 || header[12] !== 0) throw new Error(`${file} is not an 8-bit colour PNG; save it as one, without interlacing`);

  const [width, height] = [header.readUInt32BE(0), header.readUInt32BE(4)];
  const pixels = unfilter(inflateSync(Buffer.concat(chunks.IDAT)), width * step, step);
  const source = step === 1 ? chunks.PLTE[0] : pixels;
  return {
    width,
    height,
    at(x, y) {
      const from = step === 1 ? pixels[y * width + x] * 3 : (y * width + x) * step;
      return [source[from], source[from + 1], source[from + 2]];
    },
  };
}

/** @type {(rows: Buffer, stride: number, step: number) => Uint8Array} Each row starts with the number of its predictor. */
function unfilter(rows, stride, step) {
  const out = new Uint8Array((rows.length / (stride + 1)) * stride);
  for (let i = 0; i < out.length; i++) {
    const [x, y] = [i % stride, Math.floor(i / stride)];
    const left = x >= step ? out[i - step] : 0;
    const up = y > 0 ? out[i - stride] : 0;
    const corner = x >= step && y > 0 ? out[i - stride - step] : 0;
    out[i] = rows[i + y + 1] + predict(rows[y * (stride + 1)], left, up, corner);
  }
  return out;
}

/** @type {(kind: number, left: number, up: number, corner: number) => number} */
function predict(kind, left, up, corner) {
  if (kind < 4) return [0, left, up, (left + up) >> 1][kind];
  const miss = (/** @type {number} */ value) => Math.abs(left + up - corner - value);
  if (miss(left) <= miss(up) && miss(left) <= miss(corner)) return left;
  return miss(up) <= miss(corner) ? up : corner;
}
