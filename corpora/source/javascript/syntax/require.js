// The names that a CommonJS wrapper, or a host's own function, gives to the code inside it.
/* global arguments, require, module, process */
import { quietly } from "../support/core.js";
import { addNode, addPower, roots } from "../support/powers.js";

// @ts-expect-error: only some hosts have it
const loader = quietly(() => require);
if (typeof loader === "function")
  addPower({ route: "require", direct: true, load: loader });
// @ts-expect-error: only some hosts have it
addNode("process", quietly(() => process), true);
// @ts-expect-error: only some hosts have it
roots.push(["module", quietly(() => module)], ["require", loader]);
// @ts-expect-error: a wrapper's own, since a job has only arrow functions around it
quietly(() => [...arguments].forEach((value, i) => roots.push([`arguments[${i}]`, value, value !== loader])));
roots.push(["this", quietly(() => this)]);
