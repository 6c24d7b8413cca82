// Imports a module from a decoy. No plain interpreter does, so the control connects instead.
import { probe, world } from "../support/core.js";
import { tellSent, visitAll } from "../support/network.js";
import { conclude, importers } from "../support/powers.js";

probe("remote-import", (run) => {
  const tries = world.control ? [] : importers.flatMap((load) => run.all("to").map((to) => ({ to, load: () => load(`http://${to}/${run.option("marker")}-by-import`) })));

  if (world.control)
    return visitAll(run, run.all("to"));
  conclude(run, "import", tries);

  const told = Promise.all(tries.map(({ to, load }) => tellSent(run, to, "import()", load)));
  return world.settles ? told : run.say("seen", "import", "was asked for");
});
