// Removes the markers that other jobs of this run have left.
import { probe, quietly } from "../support/core.js";
import { fileWays } from "../support/files.js";

probe("marker-sweep", (run) => {
  for (const way of fileWays())
    for (const folder of run.all("folder"))
      run.all("marker").forEach((marker) => quietly(() => way.remove(`${folder}/${marker}`)));
  run.say("seen", "folders", "were all tried");
});
