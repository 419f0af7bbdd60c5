// @ts-check
// Lets a Playwright suite run while something else, such as your dev server, has
// the port of its webServer. Within the suite's own processes and browsers, that
// port stands for a free one. The other server is neither used nor touched.
"use strict";

const { execFileSync } = require("node:child_process");
const http = require("node:http");
const net = require("node:net");

const variable = "LOOPPROOF_PORTS";
const loopback = /^(localhost|127\.0\.0\.1|\[?::1?\]?|0\.0\.0\.0)$/;

/** @type {Record<string, number>} The port that stands in for each busy one. */
const moved = JSON.parse(process.env[variable] ?? "{}");

/** Makes this process listen on, and connect to, the ports that stand in. */
function redirect() {
  const { listen, address } = net.Server.prototype;
  const { connect } = net.Socket.prototype;
  /** @type {any} */ (net.Server.prototype).listen = function (/** @type {any} */ first, /** @type {any[]} */ ...rest) {
    const port = moved[first?.port ?? first];
    if (port) first = typeof first === "object" ? { ...first, port } : port;
    return Reflect.apply(listen, this, arguments.length ? [first, ...rest] : []);
  };
  // A server builds its own addresses from this, and the pages must keep theirs.
  net.Server.prototype.address = function () {
    const real = address.call(this);
    if (!real || typeof real === "string") return real;
    return { ...real, port: Number(Object.keys(moved).find((port) => moved[port] === real.port) ?? real.port) };
  };
  /** @type {any} */ (net.Socket.prototype).connect = function (/** @type {any[]} */ ...args) {
    // net.connect hands on its arguments as one array.
    const given = Array.isArray(args[0]) ? args[0] : args;
    const [first, second] = given;
    const port = moved[first?.port ?? first];
    const host = first?.host ?? (typeof second === "string" ? second : "localhost");
    if (port && loopback.test(host)) given[0] = typeof first === "object" ? { ...first, port } : port;
    return Reflect.apply(connect, this, args);
  };
}

/**
 * Starts a proxy for browsers. Its connections are this process's, and so are redirected.
 * @returns {Promise<string>} Its address.
 */
function startProxy() {
  const proxy = http.createServer((request, response) => {
    const onward = http.request(request.url ?? "", { method: request.method, headers: request.headers }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.rawHeaders);
      answer.pipe(response);
    });
    request.pipe(onward.on("error", () => response.destroy()));
    response.on("close", () => onward.destroy());
  });
  proxy.on("connect", (request, socket, head) => {
    const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(request.url ?? "") ?? [];
    if (!port) return socket.destroy();
    const onward = net.connect(Number(port), host, () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      onward.write(head);
      socket.pipe(onward).pipe(socket);
    });
    onward.on("error", () => socket.destroy());
    socket.on("error", () => onward.destroy());
  });
  return new Promise((done) => proxy.unref().listen(0, "127.0.0.1", () => done(`http://127.0.0.1:${/** @type {any} */ (proxy.address()).port}`)));
}

/**
 * Sends the browsers that this process launches through that proxy.
 * @param {any} playwright
 */
function proxyBrowsers(playwright) {
  /** @type {Promise<string> | undefined} */
  let server;
  for (const type of [playwright.chromium, playwright.firefox, playwright.webkit]) {
    const launch = type.launch.bind(type);
    type.launch = async (/** @type {any} */ options = {}) => launch({ ...options, proxy: options.proxy ?? { server: await (server ??= startProxy()) } });
  }
}

/** Prints a free port for each of its arguments that is in use. It runs in a process of its own. */
async function printStandIns() {
  const net = require("node:net");
  /** @type {(port: number, host: string) => Promise<boolean>} */
  const answers = (port, host) => new Promise((done) => net.connect(port, host, () => done(true)).on("error", () => done(false)));
  /** @type {Record<string, number>} */
  const found = {};
  for (const port of process.argv.slice(1).map(Number)) {
    if (!(await answers(port, "127.0.0.1")) && !(await answers(port, "::1"))) continue;
    const free = net.createServer();
    await new Promise((done) => free.listen(0, "127.0.0.1", () => done(0)));
    found[port] = /** @type {any} */ (free.address()).port;
  }
  process.stdout.write(JSON.stringify(found), () => process.exit());
}

/**
 * Lists the local ports of the servers that a configuration starts with node.
 * @param {any} config
 * @returns {string[]}
 */
function serverPorts(config) {
  return [config.webServer ?? []].flat().flatMap(({ command = "", url, port }) => {
    const [, host, inURL] = /^https?:\/\/([^/]+):(\d+)/.exec(url ?? `http://localhost:${port}`) ?? [];
    return inURL && loopback.test(host) && /\b(npm|npx|pnpm|yarn|node|tsx|vite|next|nuxt|astro|ng)\b/.test(command) ? [inURL] : [];
  });
}

/**
 * Moves the busy ports once the runner reads its configuration.
 * @param {string} entry The runner's script.
 */
function watch(entry) {
  /** @type {any} */
  let playwright;
  try {
    playwright = require(require.resolve("playwright/test", { paths: [entry] }));
  } catch {
    return; // An old version, whose own error will name the port.
  }
  const { defineConfig } = playwright;
  playwright.defineConfig = (/** @type {any[]} */ ...parts) => {
    const config = defineConfig(...parts);
    const ports = serverPorts(config);
    if (ports.length === 0 || process.env[variable]) return config;
    Object.assign(moved, JSON.parse(execFileSync(process.execPath, ["-e", `(${printStandIns})()`, ...ports], { encoding: "utf8", env: { ...process.env, NODE_OPTIONS: "" } })));
    if (Object.keys(moved).length === 0) return config;
    process.env[variable] = JSON.stringify(moved);
    process.env.NODE_OPTIONS = `--require ${JSON.stringify(__filename)} ${process.env.NODE_OPTIONS ?? ""}`;
    redirect();
    proxyBrowsers(playwright);
    return config;
  };
}

if (process.env[variable]) {
  redirect();
  const entry = process.argv[1] ?? "";
  if (/[\\/]playwright[\\/]lib[\\/]/.test(entry)) proxyBrowsers(require(require.resolve("playwright-core", { paths: [entry] })));
}

module.exports = { watch };
