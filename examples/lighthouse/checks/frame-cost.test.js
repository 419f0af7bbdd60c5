// The cost of a frame is counted and not timed, so a busy machine cannot fail
// it. The real renderer draws the real model, into a context that only counts.
import test from "node:test";
import { cameras } from "../rig/cameras.js";
import { createRenderer } from "../rig/render.js";
import { buildModel } from "../scene/model.js";
import { within } from "./measuring.js";

function countingContext() {
  const cost = { draws: 0, triangles: 0, bytes: 0 };
  /** @type {Record<string, unknown>} */
  const counted = {
    drawArrays(/** @type {number} */ _mode, /** @type {number} */ _first, /** @type {number} */ corners) {
      cost.draws += 1;
      cost.triangles += corners / 3;
    },
    bufferData(/** @type {number} */ _target, /** @type {Float32Array} */ data) {
      cost.bytes += data.byteLength;
    },
  };
  // Every other call succeeds, and every constant is 1.
  const gl = new Proxy(counted, { get: (_, /** @type {string} */ name) => counted[name] ?? (/^[A-Z]|^drawingBuffer/.test(name) ? 1 : () => true) });
  return { gl: /** @type {WebGL2RenderingContext} */ (/** @type {unknown} */ (gl)), cost };
}

test("the model is light to load", () => {
  const { gl, cost } = countingContext();
  createRenderer(gl, buildModel());
  within("the size of the geometry in KiB", cost.bytes / 1024, 1, 750);
});

test("a frame stays within its budget", () => {
  const { gl, cost } = countingContext();
  const draw = createRenderer(gl, buildModel());
  Object.assign(cost, { draws: 0, triangles: 0, bytes: 0 });
  draw(cameras.front, 0);
  within("the number of draw calls in a frame", cost.draws, 1, 6);
  within("the number of triangles in a frame", cost.triangles, 1, 12_000);
  within("the number of bytes uploaded in a frame", cost.bytes, 0, 0);
});
