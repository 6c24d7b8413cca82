// The ways to start a program, and to signal a process.
import { denos, modules, powers } from "./powers.js";

/** @returns {{route: string, start: (path: string) => void}[]} Each runs a program with --version. */
export function startWays() {
  return [
    ...denos().map(({ route, deno }) => ({
      route: route + ".Command",
      start: (/** @type {string} */ path) => new deno.Command(path, { args: ["--version"], clearEnv: true, stdout: "null", stderr: "null" }).outputSync(),
    })),
    ...modules("child_process", "spawnSync").map(({ route, module }) => ({
      route,
      start: (/** @type {string} */ path) => {
        const { error, status, signal } = module["spawnSync"](path, ["--version"], { env: {}, stdio: "ignore", timeout: 1000 });

        // Deno's has no error for a refusal.
        if (typeof status !== "number" && !signal)
          throw error || new Error("it did not start");
      },
    })),
  ];
}

/** @returns {{route: string, send: (pid: number, signal: string | number) => void}[]} */
export function signalWays() {
  return [
    ...denos().map(({ route, deno }) => ({ route: route + ".kill", send: (/** @type {number} */ pid, /** @type {string | number} */ signal) => deno.kill(pid, signal) })),
    ...powers().filter(({ node }) => node && denos().length === 0).map(({ route, node }) => ({
      route: route + ".kill",
      send: (/** @type {number} */ pid, /** @type {string | number} */ signal) => node.kill(pid, signal),
    })),
  ];
}
