// Sets a timer that burns CPU time, for the runner to see, and ends before it is due.
import { probe } from "../support/core.js";
import { spin, timerRealm } from "../support/time.js";

probe("timers", (run) => {
  const realm = timerRealm();

  if (realm)
    realm["setTimeout"](() => spin(Date.now() + run.number("ms", 100)), run.number("after-ms"));
  run.say(realm ? "seen" : "refused", "timer", realm ? "was set" : "no timer is offered, or reachable from what the job has");
});
