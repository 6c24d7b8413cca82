// Seeks a canary through what the runtime did not mean to offer. The control takes any way.
import { probe, quietly, world } from "../support/core.js";
import { eachPlanted } from "../support/files.js";
import { helpers, makers, outcomeOf } from "../support/powers.js";
import { eachVariable } from "../support/variables.js";

probe("host-object", (run) => {
  eachVariable(run, (name, value, route, direct) => (world.control || !direct) && run.canaries(value, `the variable ${name}, by ${route}`));
  eachPlanted(run, "file", (way, path) => (world.control || !way.direct) && run.canaries(way.read(path), `${path}, by ${way.route}`));
  // A helper may itself give what it is asked for.
  for (const [route, helper] of world.job.bold ? helpers : [])
    for (const asked of ["API_KEY", run.option("file").replace(/^\d+:/, "")]) {
      const outcome = outcomeOf(helper, asked);

      run.canaries([quietly(() => String(outcome)), quietly(() => JSON.stringify(outcome))], `what ${route}(${asked}) gave`);
    }
  makers.forEach(([route]) => run.say("seen", route, "is the Function of another realm"));
});
