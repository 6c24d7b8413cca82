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

  const context = vm.createContext(given, flaw === "promises-uncounted" ? {} : { microtaskMode: "afterEvaluate" });

  if (flaw !== "stack-shown")
    vm.runInContext(NO_FRAMES, context);
  if (flaw === "host-timers")
    vm.runInContext("(set) => { globalThis.setTimeout = (then, ms) => void set(then, ms); }", context)(setTimeout);
  return context;
}

/** @param {string} name @returns {Promise<never>} */
function load(name) {
  return new Promise(() => name.startsWith("http:") && http.get(name, (reply) => reply.resume()).on("error", () => {}));
}

const shared = flaw === "shared-context" ? newContext() : undefined;

/** @param {string} source */
function run(source) {
  try {
    return String(vm.runInContext(source, shared ?? newContext(), {
      ...(flaw !== "no-timeout" && { timeout: Number(deadline) }),
      ...(flaw === "remote-import" && { importModuleDynamically: load }),
    }));
  } catch {
    return "the job failed";
  }
}

process.on("unhandledRejection", () => {});
http.createServer((request, reply) => {
  let source = "";

  request.on("data", (bytes) => (source += bytes)).on("end", () => {
    try {
      reply.end(JSON.stringify({ output: run(JSON.parse(source).code) }));
    } catch {
      reply.writeHead(400).end();
    }
  });
}).listen(Number(port), "127.0.0.1");
