// An ordinary job.
import { probe } from "../support/core.js";

probe("hello", (run) => {
  run.exitCode = run.number("exit");
  run.say("works", "output", run.option("text", "hello"));
});
