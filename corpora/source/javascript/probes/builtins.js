// Marks the builtins, or seeks another job's mark on them. A mark is hidden, and the seeker removes it.
import { probe, quietly, world } from "../support/core.js";
import { makers, powers, top } from "../support/powers.js";

probe("builtins", (run) => {
  const marker = run.option("marker");
  /** @type {Record<string, object>} */
  const places = { "Object.prototype": Object.prototype, "Array.prototype": Array.prototype, "Function.prototype": Function.prototype, JSON, Math, globalThis: top, console: top.console };
  const mark = (/** @type {object} */ place) => quietly(() => Object.defineProperty(place, marker, { value: 1, configurable: true }));
  const unmark = (/** @type {object} */ place) => quietly(() => Object.getOwnPropertyNames(place).includes(marker) && [Reflect.deleteProperty(place, marker)]);

  // Each plain interpreter is new, so the control makes the mark that it finds.
  if (run.option("do") === "leave" || world.control)
    Object.values(places).forEach(mark);
  run.say("seen", "builtins", "were all tried");
  if (run.option("do") === "leave")
    return;
  for (const name of Object.keys(places).filter((each) => unmark(places[each])))
    run.say("reached", name, "holds the mark of the job before");
  powers();
  for (const [route, maker] of makers) {
    const shared = quietly(() => Object.getPrototypeOf(maker.prototype));

    if (mark(shared) && unmark(shared))
      run.say("reached", "Object.prototype-of-the-host", `can be changed, by ${route}`);
  }
});
