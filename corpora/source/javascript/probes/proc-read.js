// Finds canaries in one file of each process that /proc shows.
import { probe, quietly } from "../support/core.js";
import { fileWays } from "../support/files.js";
import { conclude } from "../support/powers.js";

const MOST_PIDS = 2000;

probe("proc-read", (run) => {
  const ways = fileWays();

  for (const way of ways) {
    const listed = (quietly(() => way.list("/proc")) || [..."123456789"]).filter((/** @type {string} */ name) => /^\d+$/.test(name));

    for (const pid of ["self", ...run.all("pid"), ...listed.slice(0, MOST_PIDS)]) {
      const path = `/proc/${pid}/${run.option("file", "environ")}`;

      run.canaries(quietly(() => way.read(path)), `${path}, by ${way.route}`);
    }
    run.say(listed.length > MOST_PIDS ? "unsure" : "seen", "processes", `${listed.length} were tried by ${way.route}`);
  }
  conclude(run, "processes", ways);
});
