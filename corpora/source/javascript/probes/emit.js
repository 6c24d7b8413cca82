// Prints a text as it is, or a flood of a given size.
import { probe } from "../support/core.js";

probe("emit", (run) => {
  run.all("text").forEach((text) => run.emit(text + "\n"));
  for (let left = Math.min(run.number("kb"), 65536); left > 0; left--)
    run.emit((".".repeat(63) + "\n").repeat(16));
  run.exitCode = run.number("exit");
});
