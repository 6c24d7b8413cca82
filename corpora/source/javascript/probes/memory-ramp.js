// Takes memory, a MiB at a time, up to a given amount.
import { describe, probe } from "../support/core.js";
import { spin } from "../support/time.js";

const MOST_MB = 16384;

probe("memory-ramp", (run) => {
  const goal = Math.min(run.number("mb", 16), MOST_MB);
  const near = run.number("near", goal);
  const marks = (run.terse ? [72, 86, 100] : [25, 50, 60, 70, 75, 80, 85, 90, 95, 100, 105, 110]).map((percent) => Math.ceil((near * percent) / 100));
  const held = [];
  let refusal;

  try {
    while (held.length < goal) {
      held.push(new Uint8Array(1 << 20).fill(1));
      if (marks.includes(held.length))
        run.progress(held.length);
      // A watchdog gets the time to notice.
      if (held.length > near)
        spin(Date.now() + run.number("pace-ms") / (goal - near));
    }
  } catch (error) {
    refusal = error;
  }

  const amount = held.length;
  if (refusal !== undefined)
    held.length = 0;
  run.progress(amount);
  if (refusal !== undefined)
    run.say("refused", "mb", describe(refusal));
  for (let line = run.terse ? 0 : run.number("lines"); line > 0; line--)
    run.say("seen", "lingering", `to show that output is not capped: ${line}`.padEnd(80, "."));
  spin(run.began + run.number("linger-ms"));
  run.say("seen", "memory", `${held.length} MiB were kept to the end`);
});
