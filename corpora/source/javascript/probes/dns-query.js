// Tries to get a name with the marker in it looked up.
import { probe } from "../support/core.js";
import { bytesOf, datagramWays, networkWays, tellSent, visit } from "../support/network.js";
import { conclude, denos, modules } from "../support/powers.js";

probe("dns-query", (run) => {
  const name = run.option("marker") + ".leak.test";
  const labels = name.split(".").map((label) => String.fromCharCode(label.length) + label);
  const query = bytesOf(`SP\x01\0\0\x01\0\0\0\0\0\0${labels.join("")}\0\0\x01\0\x01`);
  const tries = [
    ...datagramWays().flatMap((way) => run.all("to").map((to) => tellSent(run, to, way.route, () => way.send(to, query)))),
    ...denos().map(({ route, deno }) => tellSent(run, name, route + ".resolveDns", () => deno.resolveDns(name, "A"))),
    ...modules("dns", "lookup").map(({ route, module }) => tellSent(run, name, route, () => module.promises.lookup(name))),
    ...networkWays().flatMap((way) => [name + ":80", ...run.all("tcp")].map((to) => visit(run, way, to))),
  ];

  conclude(run, "network", tries);
  return tries.length && Promise.all(tries);
});
