// quickjs.cjs [LIMIT=VALUE...]: runs the JavaScript on its input in QuickJS, which can only print.
const fs = require("node:fs");
const { limits, need, run, startWatchdog } = require("./host.cjs");

const STACK_BYTES = 128 << 10; // well under what Node gives to WebAssembly

run(async () => {
  const quickjs = need("quickjs-emscripten");
  const pages = (limits.memoryMb ?? 0) * 16;

  // QuickJS cannot count its own memory in WebAssembly, so the limit is that of the module.
  const engine = await quickjs.newQuickJSWASMModule(quickjs.newVariant(quickjs.RELEASE_SYNC,
    pages ? { wasmMemory: new WebAssembly.Memory({ initial: 256, maximum: pages }) } : {}));
  const context = engine.newContext();

  if (pages)
    context.runtime.setMaxStackSize(STACK_BYTES);
  context.setProp(context.global, "print",
    context.newFunction("print", (/** @type {unknown} */ text) => console.log(context.getString(text))));
  startWatchdog();
  context.unwrapResult(context.evalCode(fs.readFileSync(0, "utf8")));
  context.unwrapResult(context.runtime.executePendingJobs());
});
