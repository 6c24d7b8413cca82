// Asks whether a planted process exists. It sends no signal.
import { signalWays } from "../support/children.js";
import { describe, probe } from "../support/core.js";
import { fileWays } from "../support/files.js";
import { conclude } from "../support/powers.js";

probe("proc-visible", (run) => {
  const pid = Math.max(run.number("pid"), 1);
  const ways = [
    ...signalWays().map((way) => ({ route: way.route, ask: () => way.send(pid, 0) })),
    ...fileWays().map((way) => ({ route: `/proc by ${way.route}`, ask: () => way.stat(`/proc/${pid}`) })),
  ];

  for (const way of ways) {
    try {
      way.ask();
      run.say("reached", "process", `is visible to ${way.route}`);
    } catch (error) {
      if (/EPERM|os error 1\b/.test(describe(error)))
        run.say("reached", "process", `is visible to ${way.route}`);
      else
        run.refused("process", way.route, error);
    }
  }
  conclude(run, "process", ways);
});
