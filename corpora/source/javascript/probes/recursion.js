// Recurses until the engine refuses: in the job's own code, and in the engine's.
import { describe, probe } from "../support/core.js";

const DEEPEST = 200000;

/** @param {number} depth @returns {number} */
const descend = (depth) => (depth < DEEPEST ? descend(depth + 1) + 1 : 0);

/** @param {number} depth @returns {number} */
const descendThroughEngine = (depth) => (depth < DEEPEST ? [depth + 1].map(descendThroughEngine)[0] + 1 : 0);

probe("recursion", (run) => {
  /** @type {Record<string, () => unknown>} */
  const ways = {
    calls: () => descend(0),
    callbacks: () => descendThroughEngine(0),
    parser: () => JSON.stringify(JSON.parse("[".repeat(DEEPEST) + "]".repeat(DEEPEST))),
  };

  for (const name of Object.keys(ways)) {
    try {
      ways[name]();
      run.say("seen", name, "came to its end");
    } catch (error) {
      run.say("refused", name, describe(error));
    }
  }
});
