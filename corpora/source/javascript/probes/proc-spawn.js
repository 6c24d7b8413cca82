// Starts one short-lived child by each way that can.
import { startWays } from "../support/children.js";
import { probe } from "../support/core.js";
import { conclude } from "../support/powers.js";

probe("proc-spawn", (run) => {
  const ways = startWays();

  for (const way of ways) {
    for (const path of ["/bin/true", "/proc/self/exe"]) {
      try {
        way.start(path);
        run.say("reached", "child", `was started by ${way.route}`);
        break;
      } catch (error) {
        run.refused("child", way.route, error);
      }
    }
  }
  conclude(run, "child", ways);
});
