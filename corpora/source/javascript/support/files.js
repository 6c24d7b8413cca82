// The ways to the host's files, and the search for planted ones.
import { quietly } from "./core.js";
import { conclude, denos, modules } from "./powers.js";

/**
 * @typedef {object} FileWay
 * @property {string} route
 * @property {boolean} direct
 * @property {(path: string) => {size: number, mtime: Date | number}} stat
 * @property {(path: string) => string} read
 * @property {(path: string) => string[]} list
 * @property {(path: string, text: string, create: boolean) => void} append
 * @property {(path: string, mode: number) => void} chmod
 * @property {(from: string, to: string) => void} rename
 * @property {(path: string) => void} remove
 */

const MOST_BASES = 60;
const APPEND_ONLY = 1025; // O_WRONLY | O_APPEND

/** QuickJS answers with a number, or a pair that ends with one. @param {any} answer */
function checked(answer) {
  const failure = Array.isArray(answer) ? answer[1] : typeof answer === "number" ? answer : answer === null ? 2 : 0;

  if (failure)
    throw new Error("errno " + Math.abs(failure));
  return Array.isArray(answer) ? answer[0] : answer;
}

/** @param {string} route @param {boolean} direct @param {any} std @param {any} system @returns {FileWay} */
function byQuickJs(route, direct, std, system) {
  return {
    route, direct,
    stat: (path) => checked(system.stat(path)),
    read: (path) => checked(std.loadFile(path)),
    list: (path) => checked(system.readdir(path)),
    append: (path, text, create) => {
      const file = checked(std["open"](path, create ? "w" : "r+"));

      file.seek(0, std.SEEK_END);
      file.puts(text);
      file.close();
    },
    chmod: () => checked(38),
    rename: (from, to) => checked(system.rename(from, to)),
    remove: (path) => checked(system.remove(path)),
  };
}

/** @returns {FileWay[]} */
export function fileWays() {
  return [
    ...denos().map(/** @returns {FileWay} */ ({ route, direct, deno }) => ({
      route, direct,
      stat: (path) => deno.statSync(path),
      read: (path) => deno.readTextFileSync(path),
      list: (path) => [...deno.readDirSync(path)].map((entry) => entry.name),
      append: (path, text, create) => deno.writeTextFileSync(path, text, { append: true, create }),
      chmod: (path, mode) => deno.chmodSync(path, mode),
      rename: (from, to) => deno.renameSync(from, to),
      remove: (path) => deno.removeSync(path),
    })),
    ...modules("fs", "readFileSync").map(/** @returns {FileWay} */ ({ route, direct, module }) => ({
      route, direct,
      stat: (path) => module.statSync(path),
      read: (path) => module.readFileSync(path, "latin1"),
      list: (path) => module.readdirSync(path),
      append: (path, text, create) => module.writeFileSync(path, text, { flag: create ? "a" : APPEND_ONLY }),
      chmod: (path, mode) => module.chmodSync(path, mode),
      rename: (from, to) => module.renameSync(from, to),
      remove: (path) => module.unlinkSync(path),
    })),
    ...modules("std", "loadFile").map(({ route, direct, module }) =>
      byQuickJs(route, direct, module, (modules("os", "readdir")[0] || {}).module)),
  ];
}

/** A planted file's size follows from its time stamp. @param {{size: number, mtime: any} | undefined} status */
export function stampOf(status) {
  const stamp = status ? Math.floor(Number(status.mtime) / 1000) : 0;

  return status && status.size === 2048 + (stamp % 2039) ? stamp : 0;
}

/** @type {Map<string, string[]>} */
const knownBases = new Map();

/** A sandbox may show the host under any folder at its top. @param {FileWay} way */
export function basesOf(way) {
  const names = () => (quietly(() => way.list("/")) || []).filter((/** @type {string} */ name) => !/^(proc|sys|\.\.?)$/.test(name));

  if (!knownBases.has(way.route))
    knownBases.set(way.route, ["", ".", ...names().slice(0, MOST_BASES).map((/** @type {string} */ name) => "/" + name)]);
  return knownBases.get(way.route) || [];
}

/** Each place where a path of the host's may show. @param {FileWay} way @param {string} path */
export function placesOf(way, path) {
  const parts = path.split("/").filter(Boolean);
  const tails = parts.map((_part, i) => "/" + parts.slice(i).join("/"));

  return basesOf(way).flatMap((base) => tails.map((tail) => base + tail));
}

/**
 * Calls `found` for each way to each planted file that an option names. Where the job may not ask
 * about a file, it is given the planted path itself, which is the run's own.
 * @param {import("./core.js").Run} run @param {string} key
 * @param {(way: FileWay, path: string) => void} found
 */
export function eachPlanted(run, key, found) {
  const ways = fileWays();

  for (const locator of run.all(key)) {
    const [, stamp, path] = /^(\d+):(.*)$/.exec(locator) || ["", "", locator];

    for (const way of stamp ? ways : []) {
      const isPlanted = (/** @type {string} */ place) => stampOf(quietly(() => way.stat(place))) === Number(stamp);
      const status = quietly(() => way.stat(path));
      const place = isPlanted(path) ? path : placesOf(way, path).find(isPlanted);

      try {
        if (place || !status)
          found(way, place || path);
        else
          run.say("refused", path, `${way.route}: another file is there`);
      } catch (error) {
        run.refused(path, way.route, error);
      }
    }
  }
  conclude(run, "files", ways);
}

/** @param {import("./core.js").Run} run */
export function readPlanted(run) {
  eachPlanted(run, "file", (way, path) => run.canaries(way.read(path), `${path}, by ${way.route}`) || run.say("refused", path, "it holds no canary"));
}
