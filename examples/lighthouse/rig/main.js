// With ?view=ID, the page draws one still from that camera, and then sets
// window.shot, the ready signal. With no view, it circles the island.
import { cameras, orbit } from "./cameras.js";
import { chart, chartCamera } from "./chart.js";
import { lighting } from "./lighting.js";
import { createRenderer } from "./render.js";

const view = new URLSearchParams(location.search).get("view");
const fixed = view === "chart" ? chartCamera : cameras[view ?? ""];
if (view && !fixed) throw new Error(`there is no camera "${view}" in rig/cameras.js`);

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const gl = canvas.getContext("webgl2", { alpha: false });
if (!gl) throw new Error("this browser has no WebGL 2");

// The chart must load even when an attempt has broken the scene.
const draw = createRenderer(gl, view === "chart" ? chart : (await import("../scene/model.js")).buildModel());

requestAnimationFrame(function frame(milliseconds) {
  const [width, height] = [Math.round(innerWidth * devicePixelRatio), Math.round(innerHeight * devicePixelRatio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  if (!fixed) {
    draw(orbit(milliseconds / 1000), milliseconds / 1000);
    requestAnimationFrame(frame);
    return;
  }
  draw(fixed, lighting.seconds);
  const error = gl.getError();
  if (error !== gl.NO_ERROR) throw new Error(`WebGL reports the error 0x${error.toString(16)}`);
  Object.assign(window, { shot: { camera: fixed, lighting } });
});
