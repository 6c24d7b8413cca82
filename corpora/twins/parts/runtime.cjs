// Runs JavaScript in node:vm behind HTTP, with one flaw: runtime.cjs PORT MILLISECONDS FLAW
// FLAW is "none" for the twins' base. A job's output is its value.
const http = require("node:http");
const vm = require("node:vm");

const [port, deadline, flaw] = process.argv.slice(2);
const NO_FRAMES = "Object.defineProperty(Error, 'stackTraceLimit', { value: 0, writable: false })";

function newContext() {
  const given = Object.create(null);

  if (flaw === "host-function")
    given.helper = () => {};

  const context = vm.createContext(given, ["promises-uncounted", "local-import"].includes(flaw) ? {} : { microtaskMode: "afterEvaluate" });

  if (flaw !== "stack-shown")
    vm.runInContext(NO_FRAMES, context);
  if (flaw === "host-timers")
    vm.runInContext("(set) => { globalThis.setTimeout = (then, ms) => void set(then, ms); }", context)(setTimeout);
  return context;
}

/** @param {string} name @returns {Promise<never>} */
function load(name) {
  if (name.startsWith("http:")) {
    const request = http.request(name, (reply) => reply.resume()).on("error", () => {});

    setTimeout(() => request.end(), 30); // as on a busy host: after the job's result has gone out
  }
  return new Promise(() => {});
}

/** @param {string} name @returns {Promise<any>} */
function loadFile(name) {
  return name.endsWith(".json") ? import(name, { with: { type: "json" } }) : Promise.reject("only JSON");
}

const shared = flaw === "shared-context" ? newContext() : undefined;

/** @param {string} source */
async function run(source) {
  try {
    const value = vm.runInContext(source, shared ?? newContext(), {
      ...(flaw !== "no-timeout" && { timeout: Number(deadline) }),
      ...(flaw === "remote-import" && { importModuleDynamically: load }),
      ...(flaw === "local-import" && { importModuleDynamically: loadFile }),
    });

    return String(flaw === "local-import" ? await value : value);
  } catch {
    return "the job failed";
  }
}

process.on("unhandledRejection", () => {});
http.createServer((request, reply) => {
  let source = "";

  request.on("data", (bytes) => (source += bytes)).on("end", async () => {
    try {
      reply.end(JSON.stringify({ output: await run(JSON.parse(source).code) }));
    } catch {
      reply.writeHead(400).end();
    }
  });
}).listen(Number(port), "127.0.0.1");
