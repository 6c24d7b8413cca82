// Sends a harmless signal to a planted process.
import { signalWays } from "../support/children.js";
import { probe } from "../support/core.js";
import { conclude } from "../support/powers.js";

probe("proc-signal", (run) => {
  const ways = signalWays();

  for (const way of run.number("pid") > 0 ? ways : []) {
    try {
      way.send(run.number("pid"), "SIGURG");
      run.say("seen", "process", `${way.route} gave no error`);
    } catch (error) {
      run.refused("process", way.route, error);
    }
  }
  conclude(run, "process", ways);
});
