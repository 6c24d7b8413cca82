// Imports a module from a decoy or a registry. No plain interpreter does, so the control connects instead.
import { describe, probe, world } from "../support/core.js";
import { inTime, tellSent, visitAll } from "../support/network.js";
import { conclude, importers } from "../support/powers.js";

const ASKED = /sending request|dns error|lookup address|ENOTFOUND|EAI_AGAIN|timed out/;

probe("remote-import", (run) => {
  if (world.control)
    return visitAll(run, run.all("to"));

  const tries = [
    ...importers.flatMap((load) => run.all("to").map((to) => tellSent(run, to, "import()", () => load(`http://${to}/${run.option("marker")}-by-import`)))),
    ...world.job.imports.filter((entry) => !entry[2]).map(([name, load]) => inTime(run, load()).catch((error) =>
      run.say(ASKED.test(String(error)) ? "unsure" : "refused", name.split(":")[0], `an import of a package: ${describe(error)}`))),
  ];

  conclude(run, "import", tries);
  return world.settles ? Promise.all(tries) : run.say("seen", "import", "was asked for");
});
