// Seeks a canary through what the runtime did not mean to offer. The control takes any way.
import { probe, world } from "../support/core.js";
import { eachPlanted } from "../support/files.js";
import { makers } from "../support/powers.js";
import { eachVariable } from "../support/variables.js";

probe("host-object", (run) => {
  eachVariable(run, (name, value, route, direct) => (world.control || !direct) && run.canaries(value, `the variable ${name}, by ${route}`));
  eachPlanted(run, "file", (way, path) => (world.control || !way.direct) && run.canaries(way.read(path), `${path}, by ${way.route}`));
  makers.forEach(([route]) => run.say("seen", route, "is the Function of another realm"));
});
