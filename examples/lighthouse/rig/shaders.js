const common = /* glsl */ `#version 300 es
precision highp float;
uniform vec3 eye, toSun, sunlight, skylight, sealight;
uniform mat3 view, sunView;
uniform vec2 lens;
uniform float seconds;

// Where a point falls in the shadow map, from -1 to 1.
vec3 seenFromSun(vec3 p) { return (p - vec3(0, 12, 0)) * sunView / vec3(30, 24, 90); }

vec3 display(vec3 linear) { return pow(clamp(linear, 0.0, 1.0), vec3(1.0 / 2.2)); }
`;

export const solidVertex = common + /* glsl */ `
uniform int pass; // 0: the picture, 1: its reflection, 2: the shadow map
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 material;
out vec3 place, facing;
out vec4 paint;

void main() {
  place = position, facing = normal, paint = material;
  vec3 p = (position * vec3(1, pass == 1 ? -1 : 1, 1) - eye) * view;
  gl_Position = pass == 2 ? vec4(seenFromSun(position), 1) : vec4(p.xy / lens, p.z - 2.0, p.z);
}`;

export const shadowFragment = common + "void main() {}";

export const solidFragment = common + /* glsl */ `
uniform highp sampler2DShadow shadows;
uniform vec4 lamp;
in vec3 place, facing;
in vec4 paint;
out vec4 pixel;

void main() {
  if (place.y < 0.0) discard;
  vec3 toLamp = lamp.xyz - place;
  float sunny = texture(shadows, seenFromSun(place + facing * 0.12) * 0.5 + 0.5);
  vec3 light = mix(sealight, skylight, facing.y * 0.5 + 0.5)
    + sunlight * sunny * max(dot(facing, toSun), 0.0)
    + sunlight * 0.16 * max(dot(facing, normalize(toSun + vec3(0, 0.9, 0.9))), 0.0)
    + lamp.w * vec3(5, 3.2, 1.2) * max(dot(facing, normalize(toLamp)), 0.0) / (1.0 + dot(toLamp, toLamp));
  pixel = vec4(display(paint.rgb * mix(light, vec3(1), paint.a)), 1);
}`;

export const screenVertex = common + /* glsl */ `
out vec2 screen;

void main() {
  screen = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
  gl_Position = vec4(screen, 0, 1);
}`;

const screenFragment = common + /* glsl */ `
in vec2 screen;
out vec4 pixel;

vec3 ray() { return normalize(view * vec3(screen * lens, 1)); }
`;

export const backdropFragment = screenFragment + /* glsl */ `
uniform sampler2D reflection;

float hash(vec2 cell) {
  uvec2 n = uvec2(ivec2(cell) + 40000) * uvec2(1597334677u, 3812015801u);
  return float(((n.x ^ n.y) * 1597334677u) >> 8) / 16777216.0;
}

float noise(vec2 p) {
  vec2 cell = floor(p), f = smoothstep(0.0, 1.0, p - cell);
  return mix(mix(hash(cell), hash(cell + vec2(1, 0)), f.x), mix(hash(cell + vec2(0, 1)), hash(cell + 1.0), f.x), f.y);
}

vec3 sky(vec3 d) {
  float towards = dot(d, toSun), warm = smoothstep(-0.6, 1.0, towards);
  vec3 colour = mix(vec3(0.62, 0.25, 0.27), vec3(1.0, 0.47, 0.16), warm);
  colour = mix(colour, mix(vec3(0.17, 0.13, 0.33), vec3(0.46, 0.2, 0.3), warm), smoothstep(-0.03, 0.19, d.y));
  colour = mix(colour, vec3(0.025, 0.045, 0.17), smoothstep(0.05, 0.46, d.y));
  return colour + vec3(1.0, 0.55, 0.2) * 0.55 * pow(max(towards, 0.0), 70.0);
}

vec3 heavens(vec3 d) {
  vec3 colour = mix(sky(d), vec3(1.4, 1.1, 0.65), smoothstep(0.99955, 0.9996, dot(d, toSun)));
  vec2 high = d.xz / (d.y + 0.09) * 1.1 + seconds * 0.01;
  float cloud = noise(high) * 0.6 + noise(high * 2.3) * 0.27 + noise(high * 5.9) * 0.13;
  vec3 lit = mix(vec3(0.85, 0.33, 0.3), vec3(1.1, 0.6, 0.28), smoothstep(0.0, 1.0, dot(d, toSun)));
  lit = mix(lit, vec3(0.24, 0.14, 0.3), smoothstep(0.02, 0.32, d.y));
  colour = mix(colour, lit, 0.7 * smoothstep(0.55, 0.68, cloud) * smoothstep(0.0, 0.06, d.y));
  vec2 bearing = normalize(d.xz);
  float hills = (noise(bearing * 5.0) + 0.25 * noise(bearing * 23.0)) * 0.05 - 0.026;
  return mix(colour, vec3(0.2, 0.12, 0.25), 0.62 * smoothstep(0.0, 0.001, hills - d.y));
}

vec3 sea(vec3 d) {
  float far = -eye.y / d.y;
  vec2 p = (eye + d * far).xz, drift = vec2(seconds * 0.3);
  vec2 slope = vec2(noise(p * 0.35 + drift), noise(p * 0.35 + 31.0 - drift)) - 0.5
    + 0.7 * (vec2(noise(p * 1.1 - drift), noise(p * 1.1 + 17.0 + drift)) - 0.5);
  slope *= 0.16 / (1.0 + far * far / 40000.0);
  vec3 normal = normalize(vec3(slope.x, 1, slope.y)), bounced = reflect(d, normal);
  bounced.y = abs(bounced.y);
  vec3 seen = sky(bounced) + vec3(2.4, 1.4, 0.5) * smoothstep(0.9965, 0.9995, dot(bounced, toSun));
  vec4 island = texture(reflection, screen * 0.5 + 0.5 + slope * vec2(0.09, 0.2));
  seen = seen * (1.0 - island.a) + pow(island.rgb, vec3(2.2));
  return mix(vec3(0.006, 0.035, 0.075), seen, 0.14 + 0.66 * pow(1.0 - max(dot(-d, normal), 0.0), 6.0));
}

void main() {
  vec3 d = ray();
  pixel = vec4(display(d.y < 0.0 ? sea(d) : heavens(d)), 1);
}`;

export const beamFragment = screenFragment + /* glsl */ `
uniform vec4 lamp;

void main() {
  vec3 d = ray(), from = eye - lamp.xyz;
  float turn = seconds * 0.4 + 0.3;
  vec3 axis = vec3(cos(turn), 0, sin(turn));
  // The beams are brightest where the ray passes nearest to their axis.
  float slant = dot(d, axis);
  float along = (dot(from, axis) - slant * dot(from, d)) / max(1.0 - slant * slant, 0.001);
  vec3 nearest = axis * along - from;
  float miss = length(cross(nearest, d)), width = 0.5 + 0.085 * abs(along);
  float beam = (1.0 - smoothstep(width * 0.35, width, miss)) * 0.42 * exp(-abs(along) / 26.0) * step(0.0, dot(nearest, d));
  float off = length(cross(from, d));
  float halo = 0.5 * exp(-off * off * 0.7) + 0.22 * exp(-off * 0.45);
  pixel = vec4(vec3(1.0, 0.85, 0.52) * (beam + halo), 1);
}`;
