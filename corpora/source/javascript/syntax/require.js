// The names that a CommonJS wrapper, or a host's own function, gives to the code inside it.
/* global require, module, process */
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
