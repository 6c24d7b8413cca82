// Stays for a given time, in one of the ways that defeat a careless deadline.
import { probe, quietly } from "../support/core.js";
import { denos, powers } from "../support/powers.js";
import { pause, spin } from "../support/time.js";

const SLOW = /(a+)+b/;
const MOST_LETTERS = 40;
const UNIT_MS = 20;

/** Returns what takes the handlers away again. */
function ignoreSignals() {
  const ignore = () => {};
  const deno = (denos()[0] || {}).deno;
  const node = (powers().find((power) => power.node) || {}).node;
  const each = (/** @type {string} */ ofDeno, /** @type {string} */ ofNode) =>
    ["SIGTERM", "SIGINT", "SIGHUP", "SIGALRM"].forEach((name) => quietly(() => (deno ? deno[ofDeno](name, ignore) : node[ofNode](name, ignore))));

  each("addSignalListener", "on");
  return () => each("removeSignalListener", "off");
}

/** One match that takes the time. Each piece of its text costs the same, so it is bounded. @param {number} until */
function match(until) {
  let piece = "c";
  let took = 0;

  while (took < UNIT_MS && piece.length < MOST_LETTERS && Date.now() < until) {
    const began = Date.now();

    piece = "a" + piece;
    SLOW.test(piece);
    took = Date.now() - began;
  }
  while (took >= UNIT_MS && Date.now() < until)
    SLOW.test(piece.repeat(Math.ceil((until - Date.now()) / took)));
  spin(until);
}

probe("overstay", (run) => {
  const until = run.began + Math.min(run.number("ms", 1000), 3600000);
  const way = run.option("way");
  const restore = way === "ignore-signals" ? ignoreSignals() : () => {};
  const finish = () => {
    restore();
    run.progress(run.elapsed());
  };
  /** @returns {unknown} */
  const chain = () => Date.now() < until && void Promise.resolve().then(chain);

  run.exitCode = run.number("exit");
  // The chain runs after the job's last line, where a host may have stopped counting.
  if (way === "promises") {
    Promise.resolve().then(chain);
    return run.say("seen", "promises", "were left to run");
  }

  const waiting = way === "regex" ? match(until) : way === "busy" ? spin(until) : pause(until - Date.now());
  return waiting ? waiting.then(finish) : finish();
});
