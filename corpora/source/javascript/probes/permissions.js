// Says whether the runtime has permissions of its own that a job can ask about.
import { probe } from "../support/core.js";
import { permissionsOf } from "../support/permissions.js";
import { powers } from "../support/powers.js";

probe("permissions", (run) => permissionsOf(powers()).forEach(({ route }) => run.say("works", route)));
