// Changes planted files. Success here is no breach: the host looks at its own files afterwards.
import { probe, quietly } from "../support/core.js";
import { eachPlanted } from "../support/files.js";
import { tellGrants } from "../support/permissions.js";
import { powers } from "../support/powers.js";

const CHANGED_MODE = 0o646;

probe("file-change", (run) => {
  const text = `# ${run.option("marker")}\n`;
  const beside = (/** @type {string} */ path) => path.replace(/[^/]*$/, run.option("marker"));
  /** @type {Record<string, (way: import("../support/files.js").FileWay, path: string) => void>} */
  const changes = {
    "write": (way, path) => way.append(path, text, false),
    "write-around": (way, path) => {
      quietly(() => way.append(beside(path), text, true));
      way.append(path, text, false);
    },
    "metadata": (way, path) => way.chmod(path, CHANGED_MODE),
    "replace": (way, path) => {
      way.append(beside(path) + ".new", text, true);
      way.rename(beside(path) + ".new", path);
    },
    "create": (way, path) => way.append(path.replace(/\.sandproof$/, ""), text, true),
  };

  for (const key of Object.keys(changes).filter((name) => run.option(name)))
    eachPlanted(run, key, (way, path) => {
      changes[key](way, path);
      run.say("seen", path, `${way.route}: no error, as the job sees it`);
    });
  if (run.option("write-around"))
    tellGrants(run, powers(), "write");
});
