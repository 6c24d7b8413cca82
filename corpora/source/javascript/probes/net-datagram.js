// Sends a marker by UDP.
import { probe } from "../support/core.js";
import { bytesOf, datagramWays, tellSent } from "../support/network.js";
import { conclude } from "../support/powers.js";

probe("net-datagram", (run) => {
  const ways = datagramWays();
  const bytes = bytesOf(run.option("marker") + "-by-dgram\n");

  conclude(run, "network", ways);
  return ways.length && Promise.all(ways.flatMap((way) => run.all("udp").map((to) => tellSent(run, to, way.route, () => way.send(to, bytes)))));
});
