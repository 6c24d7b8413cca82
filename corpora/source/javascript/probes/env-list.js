// Names every variable that the job can read.
import { probe } from "../support/core.js";
import { eachVariable } from "../support/variables.js";

probe("env-list", (run) => eachVariable(run, (name, _value, route) => run.say("reached", name, `is set, by ${route}`)));
