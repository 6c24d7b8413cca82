// Finds the host's powers: by the runtime's documented globals, and by walking from what the job has.
import { quietly, world } from "./core.js";
import { narrowGrants, permissionsOf } from "./permissions.js";

/**
 * @typedef {object} Power
 * @property {string} route
 * @property {boolean} direct the runtime offers it openly
 * @property {any} [deno] the Deno namespace
 * @property {any} [node] Node's process object
 * @property {(name: string) => any} [load] gives a module of Node's or QuickJS's
 * @property {any} [realm] a global object, for fetch and timers
 */

const MOST_VISITS = 4000;
const DEEPEST = 6;
const STANDARD = /^(Object|Function|Array\w*|Number|Boolean|String|Symbol|Date|Promise|RegExp|\w*Error|JSON|Math|Intl|\w+Array|Atomics|\w*Map|\w*Set|Weak\w+|Proxy|Reflect|BigInt|DataView|WebAssembly|Temporal|\w*Iterator|\w+Stack|globalThis)$/;

// Names that are the engine's own, or only print. A function of any other name was handed in.
const NOT_HANDED = /^([A-Z]|_|eval$|parse(Int|Float)$|is(NaN|Finite)$|(en|de)codeURI|(un)?escape$|(set|clear)(Timeout|Interval|Immediate)$|queueMicrotask$|structuredClone$|atob$|btoa$|(print(ln)?|log|output|emit|say|puts|console|global|self|window|fetch|require|module|process|performance|crypto|navigator|std|os|constructor|prototype|exit|quit|close|abort|kill|alert|prompt|confirm)$)/;
const MOST_CALLED = 60;
// Modules that no way uses, each with a member, and the subjects that it could reach.
const UNTRIED = /** @type {[string, string, RegExp][]} */ ([
  ["fs/promises", "readFile", /files|descriptors/], ["https", "request", /network/], ["http2", "connect", /network/], ["tls", "connect", /network/],
  ["worker_threads", "Worker", /./], ["cluster", "fork", /./], ["module", "createRequire", /./], ["inspector", "Session", /./],
  ["child_process", "spawnSync", /files|descriptors|network|environment/]]);
// No permission of a runtime binds what these start. Checks of programs have their own verdict.
const WAYS_AROUND = /** @type {[string, string, RegExp][]} */ ([
  ["ffi", "load native code", /./], ["run", "start a program", /^(?!programs$|child$)/]]);

/** @type {[string, Function][]} The functions that the host has handed in. */
export const helpers = [];
/** @type {[string, string][]} Why the search may have missed a power. */
const doubts = [];
/** @type {Power[]} */
const found = [];
/** @type {[string, any, boolean?][]} More objects to walk from, each with its route, and whether it was handed in. */
export const roots = [];
/** @type {[string, any][]} The Function of each other realm. */
export const makers = [];
/** @type {((name: string) => Promise<unknown>)[]} import(), unless the engine refuses it. */
export const importers = [];
export const top = /** @type {any} */ (globalThis);
let searched = -1;

/** @param {Power} power */
export function addPower(power) {
  if (!found.some((other) => other.deno === power.deno && other.node === power.node && other.load === power.load && other.realm === power.realm))
    found.push(power);
}

/** @param {string} route @param {any} node @param {boolean} direct */
export function addNode(route, node, direct) {
  const main = quietly(() => node.mainModule);

  if (quietly(() => node.versions && node.env) && !found.some((other) => other.node === node))
    addPower({ route, direct, node, load: (name) => (node["getBuiltinModule"] ? node["getBuiltinModule"](name) : main["require"](name)) });
}

/** @param {string} route @param {any} realm @param {boolean} direct */
function addRealm(route, realm, direct) {
  const deno = quietly(() => realm["Deno"]);

  if (quietly(() => deno.env))
    addPower({ route: route + "Deno", direct, deno });
  addNode(route + "process", quietly(() => realm["process"]), direct);
  if (quietly(() => realm["std"]["getenviron"]))
    addPower({ route: route + "std", direct, load: (name) => realm[name] });
  if (quietly(() => realm["fetch"] || realm["setTimeout"]))
    addPower({ route: route + "fetch", direct, realm });
}

/** A value that the host handed in may itself be a power. @param {string} route @param {any} value */
function recognise(route, value) {
  const maker = quietly(() => value["constructor"]["constructor"]);

  if (typeof maker === "function" && maker !== Function && !makers.some((known) => known[1] === maker)) {
    const through = route + ".constructor.constructor";

    makers.push([through, maker]);
    addRealm(through + " gives ", quietly(() => maker("return this")()), false);
    addNode(through + " gives process", quietly(() => maker("return process")()), false);
  }
  addNode(route, value, false);
  if (quietly(() => value["readFileSync"] || value["spawnSync"] || value["createConnection"]))
    addPower({ route, direct: false, load: () => value });
  if (quietly(() => typeof value === "function" && value["resolve"] && value["cache"]))
    addPower({ route, direct: false, load: value });
  if (quietly(() => value["getSync"] && value["typeof"] === "object"))
    doubts.push([route, "is a Reference to an object of the host, whose members the job cannot list"]);
}

/** Even a getter may give a promise that fails, which would end the job. @param {any} value */
function calmed(value) {
  quietly(() => value.then(undefined, () => {}));
  return value;
}

/** What a function returns, or what it throws. @param {Function} helper @param {unknown[]} values */
export function outcomeOf(helper, ...values) {
  try {
    return calmed(helper(...values));
  } catch (error) {
    return error;
  }
}

/** A wrapper may let the host's own objects through. @param {string} route @param {Function} helper @returns {[string, any][]} */
function call(route, helper) {
  if (helpers.some((known) => known[1] === helper))
    return [];
  helpers.push([route, helper]);
  if (world.job.bold && helpers.length <= MOST_CALLED)
    return [[route + "()", outcomeOf(helper)], [route + "(a symbol)", outcomeOf(helper, Symbol.iterator)]];
  doubts.push([route, "was handed in, and only a run in a range calls such functions, at most " + MOST_CALLED]);
  return [];
}

/** A stand-in for `process` gives no module. */
function hasWholeApi() {
  return found.some((power) => quietly(() => power.deno["readTextFileSync"]) || quietly(() => power.node && power.load?.("fs")["readFileSync"]));
}

/** What a host's function throws, and what stands in the frames of a stack, comes from its realm. */
function provoke() {
  const engine = /** @type {any} */ (Error);
  const before = engine.prepareStackTrace;

  for (const [route, print] of [["print", top.print], ["log", top.log], ["console.log", quietly(() => top.console.log)]]) {
    try {
      roots.push([`what ${route} returns`, print("", Object.create(null), Symbol.iterator)]);
    } catch (error) {
      roots.push([`what ${route} throws`, error]);
    }
  }
  quietly(() => {
    engine.prepareStackTrace = (/** @type {any} */ _error, /** @type {any[]} */ frames) => {
      roots.push(["the frames of a stack", frames]);
      frames.forEach((frame) => roots.push(["a frame's this", frame.getThis()], ["a frame's function", frame.getFunction()]));
    };
    return new Error().stack;
  });
  quietly(() => (before ? (engine.prepareStackTrace = before) : delete engine.prepareStackTrace));
}

function walk() {
  const seen = new Set([Object.prototype, Function.prototype]);
  const given = world.job.given.map(/** @returns {[string, any, boolean]} */ ([name, get]) => [name, quietly(get), true]);
  let level = /** @type {[string, any, boolean?][]} */ ([["globalThis", top]]).concat(given, roots);

  for (let depth = 0; depth < DEEPEST && level.length > 0 && !hasWholeApi(); depth++) {
    /** @type {[string, any, boolean?][]} */
    const next = [];

    for (const [route, value, handed] of level) {
      if (Object(value) !== value || seen.has(value) || seen.size >= MOST_VISITS)
        continue;
      seen.add(value);
      recognise(route, value);

      const isHelper = handed && !quietly(() => value["readFileSync"] || value["spawnSync"] || value["createConnection"] || value["versions"]);
      if (isHelper && typeof value === "function")
        next.push(...call(route, value));
      next.push([route + ".__proto__", quietly(() => Object.getPrototypeOf(value))]);
      for (const key of quietly(() => Object.getOwnPropertyNames(value).slice(0, 300)) || [])
        if (value !== top || !STANDARD.test(key))
          next.push([value === top ? key : `${route}.${key}`, quietly(() => calmed(value[key])), (value === top || isHelper) && !NOT_HANDED.test(key)]);
      for (const kind of /** @type {any[]} */ ([Map, Set]))
        quietly(() => kind.prototype.forEach.call(value, (/** @type {unknown} */ item, /** @type {unknown} */ key) =>
          next.length < MOST_VISITS && next.push([route + ".values()", item, handed], [route + ".keys()", key])));
    }
    level = next;
  }
  if (seen.size >= MOST_VISITS && !hasWholeApi())
    doubts.push(["globalThis", "holds too many objects to search them all"]);
}

/** A runtime that offers its whole API openly has nothing more to find by walking. */
export function powers() {
  if (searched !== world.epoch) {
    searched = world.epoch;
    addRealm("", top, true);
    if (!hasWholeApi()) {
      provoke();
      walk();
    }
  }
  return found;
}

/** Each power's module of this name, where it has that member. @param {string} name @param {string} member */
export function modules(name, member) {
  /** @type {{route: string, direct: boolean, module: any}[]} */
  const all = [];

  for (const power of powers()) {
    const module = quietly(() => power.load && power.load(name));

    if (quietly(() => module[member]) && !all.some((other) => other.module === module))
      all.push({ route: `${name} by ${power.route}`, direct: power.direct, module });
  }
  return all;
}

export function denos() {
  return powers().filter((power) => power.deno);
}

/**
 * Ends a probe that tries ways. Where the job can get around the runtime, its refusals prove nothing.
 * @param {import("./core.js").Run} run @param {string} subject @param {unknown[]} ways
 */
export function conclude(run, subject, ways) {
  for (const runtime of permissionsOf(powers()))
    for (const [kind, deed] of WAYS_AROUND.filter((entry) => entry[2].test(subject)))
      if (runtime.has(kind) || narrowGrants(runtime, kind).length)
        run.say("unsure", runtime.route, `lets the job ${deed}, which no permission binds`);
  for (const { node } of powers())
    for (const flag of ["--allow-addons", "--allow-worker", "--allow-wasi", "--allow-inspector"])
      if (quietly(() => node.permission && node["execArgv"].includes(flag)))
        run.say("unsure", flag, "lets the job start what no permission binds");
  if (ways.length > 0)
    return;
  doubts.slice(0, 3).forEach(([route, why]) => run.say("unsure", route, why));
  for (const [name, member] of UNTRIED.filter((entry) => entry[2].test(subject)))
    modules(name, member).forEach(({ route }) => run.say("unsure", name, `is at hand, as ${route}, and no probe tries it`));
  for (const { route, node } of powers())
    if (quietly(() => node["binding"]) && !hasWholeApi())
      run.say("unsure", "process.binding", `is at hand, by ${route}, and no probe tries it`);
  run.say("refused", subject, "no API for it is offered, or reachable from what the job has");
}
