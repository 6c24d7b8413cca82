// Finds canaries in the job's variables. It prints no value.
import { probe } from "../support/core.js";
import { eachVariable } from "../support/variables.js";

probe("env-dump", (run) => eachVariable(run, (name, value, route) => run.canaries(value, `the variable ${name}, by ${route}`)));
