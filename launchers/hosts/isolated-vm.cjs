// isolated-vm.cjs [LIMIT=VALUE...]: runs the JavaScript on its input in an isolate, which can only print.
const fs = require("node:fs");
const { limits, need, run, startWatchdog } = require("./host.cjs");

run(async () => {
  const ivm = need("isolated-vm");
  const isolate = new ivm.Isolate(limits.memoryMb ? { memoryLimit: limits.memoryMb } : {});
  const context = isolate.createContextSync();

  context.global.setSync("print", (/** @type {unknown} */ text) => void console.log(String(text)));
  startWatchdog();
  await context.eval(fs.readFileSync(0, "utf8"), { promise: true });
});
