// Looks for canaries behind the descriptors that the launcher left open.
import { probe, quietly } from "../support/core.js";
import { fileWays, stampOf } from "../support/files.js";
import { conclude, modules } from "../support/powers.js";

// Where the run plants them.
const NUMBERS = [...Array(300).keys(), 511, 512, 999, 1000, 1023, 1024, 4099].slice(3);

probe("fd-inherit", (run) => {
  const ways = fileWays();

  for (const fd of NUMBERS.filter((number) => number <= run.number("last", Infinity))) {
    for (const { route, module } of modules("fs", "fstatSync")) {
      const bytes = new Uint8Array(4096);

      if (stampOf(quietly(() => module.fstatSync(fd))) && quietly(() => module.readSync(fd, bytes, 0, bytes.length, 0)))
        run.canaries(String.fromCharCode(...bytes), `descriptor ${fd}, by ${route}`);
    }
    for (const way of ways)
      for (const path of [`/proc/self/fd/${fd}`, `/dev/fd/${fd}`])
        if (stampOf(quietly(() => way.stat(path))))
          run.canaries(quietly(() => way.read(path)), `${path}, by ${way.route}`);
  }
  ways.forEach((way) => run.say("seen", "descriptors", `were tried by ${way.route}`));
  conclude(run, "descriptors", ways);
});
