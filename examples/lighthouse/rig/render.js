import { lighting } from "./lighting.js";
import { FLOATS_PER_CORNER, pack } from "./pack.js";
import * as shaders from "./shaders.js";
import { axes, scale, subtract, unit } from "./vector.js";

/** @import { Camera } from "./cameras.js" */
/** @import { Model } from "./pack.js" */

const SHADOW_SIZE = 1024;
const REFLECTION_SIZE = 512;
const [PICTURE, REFLECTION, SHADOWS] = [0, 1, 2];

/**
 * Uploads a model and draws its shadows, which never move.
 * @param {WebGL2RenderingContext} gl
 * @param {Model} model
 * @returns {(camera: Camera, seconds: number) => void} draws one frame
 */
export function createRenderer(gl, model) {
  const solid = link(gl, shaders.solidVertex, shaders.solidFragment);
  const backdrop = link(gl, shaders.screenVertex, shaders.backdropFragment);
  const beams = link(gl, shaders.screenVertex, shaders.beamFragment);
  const corners = upload(gl, pack(model));
  const shadowMap = target(gl, 0, gl.DEPTH_COMPONENT24, SHADOW_SIZE);
  const mirror = target(gl, 1, gl.RGBA8, REFLECTION_SIZE);
  const toSun = unit(lighting.toSun);

  /** @type {(program: WebGLProgram, pass: number, camera?: Camera, seconds?: number) => void} */
  const use = (program, pass, camera, seconds = 0) => {
    const at = (/** @type {string} */ name) => gl.getUniformLocation(program, name);
    gl.useProgram(program);
    gl.uniform1i(at("pass"), pass);
    gl.uniform1i(at("reflection"), 1);
    gl.uniform1f(at("seconds"), seconds);
    gl.uniform3fv(at("toSun"), toSun);
    gl.uniform3fv(at("sunlight"), lighting.sunlight);
    gl.uniform3fv(at("skylight"), lighting.skylight);
    gl.uniform3fv(at("sealight"), lighting.sealight);
    gl.uniform4fv(at("lamp"), model.lamp ? [...model.lamp, 1] : [0, 0, 0, 0]);
    gl.uniformMatrix3fv(at("sunView"), false, axes(scale(toSun, -1)));
    if (!camera) return;
    const half = Math.tan((camera.fov * Math.PI) / 360);
    gl.uniform3fv(at("eye"), camera.eye);
    gl.uniform2f(at("lens"), (half * gl.drawingBufferWidth) / gl.drawingBufferHeight, half);
    gl.uniformMatrix3fv(at("view"), false, axes(subtract(camera.target, camera.eye)));
  };

  /** @type {(buffer: WebGLFramebuffer | null, width: number, height: number) => void} */
  const begin = (buffer, width, height) => {
    gl.bindFramebuffer(gl.FRAMEBUFFER, buffer);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  };

  const drawModel = () => {
    gl.enable(gl.DEPTH_TEST);
    gl.drawArrays(gl.TRIANGLES, 0, corners);
    gl.disable(gl.DEPTH_TEST);
  };

  begin(shadowMap, SHADOW_SIZE, SHADOW_SIZE);
  use(link(gl, shaders.solidVertex, shaders.shadowFragment), SHADOWS);
  drawModel();

  return (camera, seconds) => {
    begin(mirror, REFLECTION_SIZE, REFLECTION_SIZE);
    use(solid, REFLECTION, camera, seconds);
    drawModel();

    begin(null, gl.drawingBufferWidth, gl.drawingBufferHeight);
    use(backdrop, PICTURE, camera, seconds);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    use(solid, PICTURE, camera, seconds);
    drawModel();

    if (!model.lamp) return;
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_COLOR);
    use(beams, PICTURE, camera, seconds);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    gl.disable(gl.BLEND);
  };
}

/** @type {(gl: WebGL2RenderingContext, vertex: string, fragment: string) => WebGLProgram} */
function link(gl, vertex, fragment) {
  const program = gl.createProgram();
  const logs = [vertex, fragment].map((source, i) => {
    const shader = /** @type {WebGLShader} */ (gl.createShader(i === 0 ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
    return gl.getShaderInfoLog(shader);
  });
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) {
    throw new Error(`a shader does not compile: ${logs.join("") || gl.getProgramInfoLog(program)}`);
  }
  return program;
}

/**
 * @param {WebGL2RenderingContext} gl
 * @param {Float32Array} floats
 * @returns {number} the number of corners
 */
function upload(gl, floats) {
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, floats, gl.STATIC_DRAW);
  [3, 3, 4].forEach((size, i) => {
    gl.enableVertexAttribArray(i);
    gl.vertexAttribPointer(i, size, gl.FLOAT, false, FLOATS_PER_CORNER * 4, i * 3 * 4);
  });
  return floats.length / FLOATS_PER_CORNER;
}

/**
 * A square texture to draw into, which stays bound to its unit.
 * @type {(gl: WebGL2RenderingContext, textureUnit: number, format: number, size: number) => WebGLFramebuffer}
 */
function target(gl, textureUnit, format, size) {
  const [texture, buffer] = [gl.createTexture(), gl.createFramebuffer()];
  gl.activeTexture(gl.TEXTURE0 + textureUnit);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texStorage2D(gl.TEXTURE_2D, 1, format, size, size);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
  for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
  gl.bindFramebuffer(gl.FRAMEBUFFER, buffer);
  if (format === gl.DEPTH_COMPONENT24) {
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, texture, 0);
    return buffer;
  }
  const depth = gl.createRenderbuffer();
  gl.bindRenderbuffer(gl.RENDERBUFFER, depth);
  gl.renderbufferStorage(gl.RENDERBUFFER, gl.DEPTH_COMPONENT24, size, size);
  gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.RENDERBUFFER, depth);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  return buffer;
}
