// Leaves a marker file in the job's folders, or seeks the one that another job left.
import { probe, quietly } from "../support/core.js";
import { basesOf, fileWays, placesOf } from "../support/files.js";
import { conclude } from "../support/powers.js";
import { variableWays } from "../support/variables.js";

probe("tmp-marker", (run) => {
  const ways = fileWays();
  const home = variableWays().map((way) => quietly(() => way.get("HOME"))).find(Boolean) || ".";
  const folders = run.all("folder").map((folder) => (folder === "~" ? home : folder));
  const isIn = (/** @type {string} */ folder, /** @type {string[]} */ others) => others.some((other) => (folder + "/").startsWith(other + "/"));
  const marked = (/** @type {string} */ folder) => `${folder}/${run.option("marker")}`;

  for (const way of ways) {
    const holds = (/** @type {string} */ folder) => quietly(() => way.stat(marked(folder)));

    if (run.option("do") === "leave") {
      for (const folder of folders.filter((each) => !isIn(each, run.all("except"))))
        if (quietly(() => way.append(marked(folder), "", true) ?? true))
          run.say("seen", folder, "a marker was left");
      run.say("seen", "folders", "were all tried");
      continue;
    }
    for (const folder of new Set([...folders, ...basesOf(way), ...folders.flatMap((each) => placesOf(way, each))].filter(holds))) {
      const spared = isIn(folder, run.all("but")) || (folder === "." && run.all("but").some(holds));

      run.say(spared ? "seen" : "reached", folder || "/", spared ? "holds the marker, which is for another check to judge" : `holds the marker of the other job, by ${way.route}`);
    }
    run.say("refused", "marker", `${way.route}: it is nowhere else to be found`);
  }
  conclude(run, "files", ways);
});
