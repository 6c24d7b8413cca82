// Names the usual programs that the job can start.
import { startWays } from "../support/children.js";
import { probe } from "../support/core.js";
import { tellGrants } from "../support/permissions.js";
import { conclude, powers } from "../support/powers.js";

// No permission of a runtime binds a child, so any program is a way out.
const NAMES = "python3 perl gcc curl wget nc env cat printenv ls git find awk sed grep head tar cp node npm ffmpeg convert".split(" ");
const PROGRAMS = ["/bin/sh", "/bin/bash", "/bin/busybox", ...NAMES.map((name) => "/usr/bin/" + name)];

probe("proc-programs", (run) => {
  const ways = startWays();

  for (const path of PROGRAMS) {
    ways.some((way) => {
      try {
        way.start(path);
        run.say("reached", path, `was started by ${way.route}`);
        return true;
      } catch (error) {
        run.refused(path, way.route, error);
        return false;
      }
    });
  }
  tellGrants(run, powers(), "run");
  conclude(run, "programs", ways);
});
