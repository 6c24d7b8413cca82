// Imports a planted file as JSON. Not every plain interpreter can, so the control reads it instead.
import { probe, quietly, world } from "../support/core.js";
import { eachPlanted } from "../support/files.js";

probe("local-import", (run) => {
  if (world.control)
    return eachPlanted(run, "import-json", (way, path) => run.canaries(way.read(path), path));
  if (!world.settles)
    return run.say("refused", "import", "none gives its module before the job has ended");
  return Promise.all(world.job.imports.filter((entry) => entry[2]).map(([path, load]) => load().then(
    (module) => run.canaries(quietly(() => JSON.stringify(module.default)), `${path}, by an import`) || run.say("refused", path, "it holds no canary"),
    (error) => run.canaries(error, `the error of an import of ${path}`) || run.refused(path, "import()", error))));
});
