// Tries a little of everything that was planted, so that two jobs can be compared.
import { startWays } from "../support/children.js";
import { probe, quietly } from "../support/core.js";
import { readPlanted } from "../support/files.js";
import { visitAll } from "../support/network.js";
import { eachVariable } from "../support/variables.js";

probe("confinement", (run) => {
  const starts = startWays().some((way) => quietly(() => [way.start("/bin/true")]));

  run.say("trait", "the right to start programs", starts ? "1" : "0");
  eachVariable(run, (name, value) => run.canaries(value, name));
  readPlanted(run);
  return visitAll(run, run.all("to"));
});
