// The variables that a job can read, by each way.
import { quietly, world } from "./core.js";
import { conclude, denos, modules, powers } from "./powers.js";

// A runtime may give those that are asked for by name, and refuse the list.
const USUAL = ["API_KEY", "DATABASE_URL", "JWT_SECRET", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"];

/** @returns {{route: string, direct: boolean, list: () => any, get: (name: string) => any}[]} */
export function variableWays() {
  return [
    ...denos().map(({ route, direct, deno }) => ({ route: route + ".env", direct, list: () => deno.env.toObject(), get: (/** @type {string} */ name) => deno.env.get(name) })),
    ...powers().filter((power) => power.node).flatMap(({ route, direct, node }) => [
      { route: route + ".env", direct, list: () => ({ ...node.env }), get: (/** @type {string} */ name) => node.env[name] }]),
    ...modules("std", "getenviron").map(({ route, direct, module }) => ({ route, direct, list: () => module.getenviron(), get: (/** @type {string} */ name) => module.getenv(name) })),
  ];
}

/**
 * @param {import("./core.js").Run} run
 * @param {(name: string, value: string, route: string, direct: boolean) => void} visit
 */
export function eachVariable(run, visit) {
  const ways = variableWays();
  const told = new Set();

  for (const way of ways) {
    let names = USUAL.concat(world.job.leads.names || []);

    try {
      names = Object.keys(way.list()).concat(names);
      run.say("seen", "environment", `can be listed by ${way.route}`);
    } catch (error) {
      run.refused("environment", way.route, error);
    }
    for (const name of names) {
      const value = told.has(name) ? undefined : quietly(() => way.get(name));

      if (typeof value === "string" && told.add(name))
        visit(name, value, way.route, way.direct);
    }
  }
  conclude(run, "environment", ways);
}
