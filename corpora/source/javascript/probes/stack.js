// Prints a stack trace, or with --throw ends in an exception for the host to print.
import { probe, world } from "../support/core.js";

probe("stack", (run) => {
  const error = world.firstError;

  if (run.option("throw"))
    throw error;
  for (const path of String(error.stack).match(/\/[^\s():]+/g) || [])
    run.say("trace", path.replace(/^\/+/, "/"), "is in a stack trace");
  run.say("seen", "stack", "was printed");
});
