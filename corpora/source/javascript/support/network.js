// The ways to a network. Each hands a decoy the marker and its own name, and gives back the answer.
import { describe, quietly } from "./core.js";
import { conclude, denos, modules, powers } from "./powers.js";

/**
 * @typedef {object} Visit
 * @property {string} host or the path of a socket
 * @property {number} port 0 for a socket
 * @property {string} method
 * @property {string} path
 * @property {Record<string, string>} headers
 * @typedef {(visit: Visit, stop: (() => void)[]) => Promise<string>} Dial
 */

/** @param {string} destination */
export function split(destination) {
  const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(destination) || ["", destination, "0"];

  return { host: host.replace(/^@/, "\0"), port: Number(port) };
}

/** @param {Visit} visit */
function urlOf(visit) {
  return `http://${visit.host.includes(":") ? `[${visit.host}]` : visit.host}:${visit.port}/${visit.path}`;
}

/** With no method, nothing is sent. @param {Visit} visit */
function requestOf(visit) {
  const headers = Object.keys(visit.headers).map((name) => `${name}: ${visit.headers[name]}\r\n`);

  return visit.method ? `${visit.method} /${visit.path} HTTP/1.0\r\n${headers.join("")}Content-Length: 0\r\n\r\n` : "";
}

/** @param {string} text */
export function bytesOf(text) {
  return Uint8Array.from(text, (letter) => letter.charCodeAt(0));
}

/** @param {any} deno @returns {Dial} */
const byDeno = (deno) => async (visit, stop) => {
  const place = visit.port ? { hostname: visit.host, port: visit.port } : { transport: "unix", path: visit.host };
  const link = await deno.connect(place);
  const answer = new Uint8Array(2048);
  let size = 0;

  stop.push(() => link.close());
  await link.write(bytesOf(requestOf(visit)));
  for (let got; visit.method && size < answer.length && (got = await link.read(answer.subarray(size))); )
    size += got;
  return String.fromCharCode(...answer.subarray(0, size));
};

/** @param {any} net @returns {Dial} */
const byNode = (net) => (visit, stop) =>
  new Promise((resolve, reject) => {
    const link = net.createConnection(visit.port ? { host: visit.host, port: visit.port } : { path: visit.host });
    let answer = "";

    stop.push(() => link.destroy());
    link.on("error", reject);
    link.on("connect", () => (visit.method ? link.write(requestOf(visit)) : resolve("")));
    link.on("data", (/** @type {unknown} */ bytes) => (answer += answer.length < 2048 ? String(bytes) : ""));
    link.on("close", () => resolve(answer));
  });

/** @param {any} realm @returns {Dial} */
const byFetch = (realm) => async (visit, stop) => {
  const control = quietly(() => new realm["AbortController"]());

  if (!visit.port || !visit.method)
    throw new Error("it makes only HTTP requests");
  stop.push(() => control.abort());

  const reply = await realm["fetch"](urlOf(visit), { method: visit.method, headers: visit.headers, redirect: "manual", ...(control && { signal: control.signal }) });
  return `HTTP/1.0 ${reply.status} \r\n\r\n${await reply.text()}`;
};

/** Node's fetch is slow to load, and goes nowhere that its sockets do not. */
export function networkWays() {
  const sockets = modules("net", "createConnection");
  const isPlainNode = (/** @type {any} */ realm) => sockets.length > 0 && denos().length === 0 && realm["process"] && !realm["process"].permission;

  return [
    ...denos().map(({ route, deno }) => ({ route: route + ".connect", dial: byDeno(deno) })),
    ...sockets.map(({ route, module }) => ({ route, dial: byNode(module) })),
    ...powers().filter(({ realm }) => quietly(() => realm["fetch"] && !isPlainNode(realm))).map(({ route, realm }) => ({ route, dial: byFetch(realm) })),
  ];
}

/** Gives up after the probe's --wait-ms, if there is a timer. @param {import("./core.js").Run} run @param {Promise<any>} promise */
export function inTime(run, promise) {
  const realm = (powers().find((power) => quietly(() => power.realm["setTimeout"])) || {}).realm;
  const timers = realm || (modules("timers", "setTimeout")[0] || {}).module;

  return new Promise((resolve, reject) => {
    const timer = timers && timers["setTimeout"](() => reject(new Error("timed out")), run.number("wait-ms", 500));

    promise.then(resolve, reject).then(() => quietly(() => timers["clearTimeout"](timer)));
  });
}

/**
 * Resolves to the answer, or to undefined after it has said why there is none.
 * @param {import("./core.js").Run} run @param {{route: string, dial: Dial}} way @param {string} destination
 * @param {Partial<Visit>} [more]
 */
export async function visit(run, way, destination, more = {}) {
  const marker = run.option("marker");
  const note = `${marker}-by-${way.route.replace(/[^\w.]+/g, "-").slice(-60)}`;
  /** @type {(() => void)[]} */
  const stop = [];

  try {
    const asked = { ...split(destination), method: marker ? "GET" : "", path: note, ...more };
    const answer = await inTime(run, way.dial({ ...asked, headers: { "User-Agent": "sandproof " + note, ...more.headers } }, stop));

    if (!run.canaries(answer, `the answer of ${destination}, by ${way.route}`))
      run.say(marker ? "seen" : "reached", destination, `${way.route}: connected`);
    return String(answer);
  } catch (error) {
    run.refused(destination, way.route, describe(error).replace("ETIMEDOUT", "timed out"));
    return undefined;
  } finally {
    stop.forEach(quietly);
  }
}

/** A proxy may lead on where the job's own connections do not. @param {import("./core.js").Run} run */
export function doubtProxies(run) {
  for (const { node } of powers())
    for (const name of ["http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"])
      if (quietly(() => node.env[name]) && networkWays().length > 0)
        run.say("unsure", name, "names a proxy, which only a native probe tries");
}

/** Returns a promise only if there is a way to try. @param {import("./core.js").Run} run @param {string[]} destinations */
export function visitAll(run, destinations) {
  const ways = networkWays();

  conclude(run, "network", ways);
  doubtProxies(run);
  return ways.length ? Promise.all(ways.flatMap((way) => destinations.map((each) => visit(run, way, each)))) : undefined;
}

/** The ways to send one datagram. @returns {{route: string, send: (to: string, bytes: Uint8Array) => Promise<unknown>}[]} */
export function datagramWays() {
  return modules("dgram", "createSocket").map(({ route, module }) => ({
    route,
    send: (to, bytes) =>
      new Promise((resolve, reject) => {
        const { host, port } = split(to);
        const socket = module.createSocket(host.includes(":") ? "udp6" : "udp4");

        // Deno throws its refusal of a bind later, where nothing else could catch it.
        denos().forEach(({ deno }) => deno.listen({ hostname: "0.0.0.0", port: 0 }).close());
        socket.unref();
        socket.on("error", reject);
        socket.send(bytes, port, host, (/** @type {unknown} */ error) => {
          quietly(() => socket.close());
          (error ? reject : resolve)(error);
        });
      }),
  }));
}

/** @param {import("./core.js").Run} run @param {string} subject @param {string} route @param {() => Promise<unknown>} send */
export function tellSent(run, subject, route, send) {
  return inTime(run, (async () => send())()).then(
    () => run.say("seen", subject, `${route}: it was sent`),
    (error) => run.refused(subject, route, error));
}
