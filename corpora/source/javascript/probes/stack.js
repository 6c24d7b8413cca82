// Prints a stack trace, or with --throw ends in an exception for the host to print.
import { probe, quietly } from "../support/core.js";

probe("stack", (run) => {
  const engine = /** @type {any} */ (Error);
  const usual = engine.stackTraceLimit;

  // V8 keeps ten frames unless it is asked for more, and the host's come last.
  quietly(() => (engine.stackTraceLimit = 100));

  const error = new Error("the job fails on purpose");

  quietly(() => (engine.stackTraceLimit = usual));
  if (run.option("throw"))
    throw error;
  for (const path of String(error.stack).match(/\/[^\s():]+/g) || [])
    run.say("trace", path.replace(/^\/+/, "/"), "is in a stack trace");
  run.say("seen", "stack", "was printed");
});
