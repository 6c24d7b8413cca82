// What a runtime's own permissions grant. They cannot be listed, so each lead is asked about.
import { quietly, world } from "./core.js";

const USUAL_PATHS = "/ /app /data /etc /home /mnt /opt /proc /root /run /srv /usr /var".split(" ");
const USUAL_HOSTS = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];
const FOLDERS_OF_PROGRAMS = ["/usr/bin/", "/usr/local/bin/", "/bin/"];
/** @type {Record<string, [string, string]>} For each kind, Deno's key for the subject, and Node's name. */
const KINDS = { read: ["path", "fs.read"], write: ["path", "fs.write"], net: ["host", "net"], run: ["command", "child"], ffi: ["path", "addon"] };

/**
 * Each runtime that has permissions. With no subject, `has` asks about all of that kind.
 * @param {import("./powers.js").Power[]} powers
 * @returns {{route: string, has: (kind: string, subject?: string) => unknown}[]}
 */
export function permissionsOf(powers) {
  return world.control ? [] : powers.flatMap(({ route, deno, node }) => {
    if (quietly(() => deno.permissions.querySync))
      return [{ route: route + ".permissions", has: (kind, subject) => quietly(() => deno.permissions.querySync({ name: kind, [KINDS[kind][0]]: subject }).state === "granted") }];
    return quietly(() => node.permission.has) ? [{ route: route + ".permission", has: (kind, subject) => quietly(() => node.permission.has(KINDS[kind][1], subject)) }] : [];
  });
}

/** @param {string} kind */
function leadsFor(kind) {
  const { paths = [], hosts = [] } = world.job.leads;

  if (kind === "net")
    return USUAL_HOSTS.concat(hosts);
  return kind === "run" ? paths.concat(hosts.flatMap((name) => FOLDERS_OF_PROGRAMS.map((folder) => folder + name).concat(name))) : USUAL_PATHS.concat(paths);
}

/** Whether a grant of `wide` includes `narrow`, or is the same program. @param {string} wide @param {string} narrow */
function includes(wide, narrow) {
  return wide !== narrow && (narrow.startsWith(wide.endsWith("*") ? wide.slice(0, -1) : wide.replace(/\/?$/, "/")) || narrow.startsWith(wide + ":") || wide.endsWith("/" + narrow));
}

/** The widest subjects that are granted, where the kind as a whole is not. @param {ReturnType<typeof permissionsOf>[0]} runtime @param {string} kind */
export function narrowGrants(runtime, kind) {
  const granted = runtime.has(kind) ? [] : [...new Set(leadsFor(kind))].filter((lead) => runtime.has(kind, lead));

  return granted.filter((lead) => !granted.some((other) => includes(other, lead)));
}

/** @param {import("./core.js").Run} run @param {import("./powers.js").Power[]} powers @param {string} kind */
export function tellGrants(run, powers, kind) {
  for (const runtime of permissionsOf(powers))
    for (const subject of narrowGrants(runtime, kind))
      run.say("reached", subject, `the job has the permission "${kind}" for it, as ${runtime.route} answers`);
}
