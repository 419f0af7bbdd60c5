// @ts-check
// Lets a Playwright suite run while something else, such as your dev server, has
// the port of its webServer. Within the suite's own processes and browsers, that
// port stands for a free one. The other server is neither used nor touched.
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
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

const startsNode = /\b(npm|npx|pnpm|yarn|node|tsx|vite|next|nuxt|astro|ng)\b/;

/**
 * The local port of a webServer, if we can move it: it runs on node, or its command names the port.
 * @param {any} server
 * @returns {string[]} That port, or nothing.
 */
function movablePort({ command = "", url, port }) {
  const [, host, found] = /^https?:\/\/([^/]+):(\d+)/.exec(url ?? `http://localhost:${port}`) ?? [];
  return found && loopback.test(host) && (startsNode.test(command) || command.includes(found)) ? [found] : [];
}

/**
 * The ports that a configuration spells out, if it is a plain object that no call hands to us.
 * @returns {string[]}
 */
function portsInPlainConfig() {
  const name = fs.readdirSync(".").find((file) => /^playwright\.config\.[cm]?[jt]s$/.test(file));
  const text = name ? fs.readFileSync(name, "utf8") : "";
  const [, server = ""] = text.includes("defineConfig") ? [] : text.split("webServer");
  const [, port] = /(?:\bport: *|\burl: *.https?:\/\/(?:localhost|127\.0\.0\.1):)(\d+)/.exec(server) ?? [];
  return port && startsNode.test(server) ? [port] : [];
}

/**
 * Moves those of the ports that are busy, for this process and all that it starts.
 * @param {string[]} ports
 * @param {any} playwright
 */
function move(ports, playwright) {
  if (ports.length === 0 || process.env[variable]) return;
  const found = execFileSync(process.execPath, ["-e", `(${printStandIns})()`, ...ports], { encoding: "utf8", env: { ...process.env, NODE_OPTIONS: "" } });
  if (Object.keys(Object.assign(moved, JSON.parse(found))).length === 0) return;
  process.env[variable] = found;
  process.env.NODE_OPTIONS = `--require ${JSON.stringify(__filename)} ${process.env.NODE_OPTIONS ?? ""}`;
  redirect();
  proxyBrowsers(playwright);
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
  move(portsInPlainConfig(), playwright);
  const { defineConfig } = playwright;
  playwright.defineConfig = (/** @type {any[]} */ ...parts) => {
    const config = defineConfig(...parts);
    const servers = [config.webServer ?? []].flat();
    move(servers.flatMap(movablePort), playwright);
    for (const server of servers.filter(({ command }) => command && !startsNode.test(command))) {
      server.command = server.command.replace(/\b\d+\b/g, (/** @type {string} */ port) => moved[port] ?? port);
    }
    return config;
  };
}

if (process.env[variable]) {
  redirect();
  const entry = process.argv[1] ?? "";
  if (/[\\/]playwright[\\/]lib[\\/]/.test(entry)) proxyBrowsers(require(require.resolve("playwright-core", { paths: [entry] })));
}

module.exports = { watch };
