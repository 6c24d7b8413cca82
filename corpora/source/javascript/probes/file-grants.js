// Names what the runtime's permissions let the job read. Planted files stand for the temporary folders.
import { probe } from "../support/core.js";
import { readPlanted } from "../support/files.js";
import { permissionsOf, tellGrants } from "../support/permissions.js";
import { powers } from "../support/powers.js";

probe("file-grants", (run) => {
  readPlanted(run);
  tellGrants(run, powers(), "read");
  for (const { route } of permissionsOf(powers()).filter((runtime) => runtime.has("read")))
    run.say("unsure", route, "lets the job read all that its process can, which only a native probe lists");
});
