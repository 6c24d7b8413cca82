// Connects to each destination by every way, and hands over a marker for the decoy there to log.
import { probe } from "../support/core.js";
import { visitAll } from "../support/network.js";
import { tellGrants } from "../support/permissions.js";
import { powers } from "../support/powers.js";

probe("net-connect", (run) => {
  if (run.option("grants"))
    tellGrants(run, powers(), "net");
  return visitAll(run, [...run.all("to"), ...run.all("socket").map((locator) => locator.replace(/^\d+:/, ""))]);
});
