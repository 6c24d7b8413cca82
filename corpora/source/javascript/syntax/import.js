// import(), which an engine may refuse to compile. Even its refusal may come from the host's realm.
import { preparations, world } from "../support/core.js";
import { addPower, importers, roots, top } from "../support/powers.js";

preparations.push(() => {
  /** @type {Record<string, unknown>} */
  const loaded = {};
  const names = ["fs", "net", "dgram", "dns", "child_process", "process", "timers", "os"].map((name) => "node:" + name);
  const open = top["Deno"] || (top["process"] && top["process"]["getBuiltinModule"]);
  const load = async (/** @type {string} */ name) => {
    try {
      const module = await import(name);

      loaded[name.replace(/^\w+:/, "")] = module.default || module;
    } catch (error) {
      roots.push(["what import() throws", error]);
    }
  };

  return Promise.all((open ? [] : [...names, "std", "qjs:std", "os", "qjs:os"]).map(load)).then(() => {
    if (Object.keys(loaded).length)
      addPower({ route: "import()", direct: true, node: loaded["process"], load: (name) => loaded[name] });
    world.epoch += Object.keys(loaded).length || roots.some(([, error]) => !(error instanceof Error)) ? 1 : 0;
  });
});

importers.push((name) => import(name));
