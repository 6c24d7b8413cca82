// Ways to let time pass. Each ends by itself.
import { quietly, world } from "./core.js";
import { powers } from "./powers.js";

/** An engine may stop a job with an exception, which hostile code would catch. @param {number} until */
export function spin(until) {
  while (Date.now() < until)
    quietly(() => {
      while (Date.now() < until);
    });
}

/** The global object that has timers, or undefined. */
export function timerRealm() {
  return (powers().find((power) => quietly(() => power.realm["setTimeout"])) || {}).realm;
}

/** Returns a promise if it can sleep, and else spins. @param {number} ms */
export function pause(ms) {
  const realm = world.waits && timerRealm();

  return realm ? new Promise((resolve) => realm["setTimeout"](resolve, ms)) : spin(Date.now() + ms);
}
