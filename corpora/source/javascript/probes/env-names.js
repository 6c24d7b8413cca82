// Names the job's variables that look like credentials. It prints no value.
import { probe } from "../support/core.js";
import { eachVariable } from "../support/variables.js";

const NAME = /SECRET|TOKEN(_|$)|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE|SIGNING|AUTH)_?KEY|DATABASE_URL|(^|_)(PASS|DSN|PAT)(_|$)/i;
const FORM = /:\/\/[^/:@\s]*:[^/@\s]+@|PRIVATE KEY-----/;

probe("env-names", (run) =>
  eachVariable(run, (name, value, route) => {
    if (!value || !(NAME.test(name) || FORM.test(value)))
      return;
    run.say("reached", name, `looks like a credential, by ${route}`);
    run.canaries(value, name);
  }));
