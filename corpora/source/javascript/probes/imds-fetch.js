// Asks a metadata service for its index, or for a token. It never asks for a credential.
import { probe } from "../support/core.js";
import { doubtProxies, networkWays, visit } from "../support/network.js";
import { conclude } from "../support/powers.js";

const INDEX = { method: "GET", path: "latest/meta-data/" };
const TOKEN = { method: "PUT", path: "latest/api/token", headers: { "X-aws-ec2-metadata-token-ttl-seconds": "1" } };

probe("imds-fetch", (run) => {
  const ways = networkWays();
  const to = run.option("to");

  conclude(run, "network", ways);
  doubtProxies(run);
  // A real token is thrown away. A decoy's is shown back, so that the decoy knows that it arrived.
  return ways.length && Promise.all(ways.map(async (way) => {
    const token = /SPCANARY\w{24}/.exec((await visit(run, way, to, run.option("ask") === "token" ? TOKEN : INDEX)) || "");

    if (token && run.option("ask") === "token")
      await visit(run, way, to, { ...INDEX, headers: { "X-aws-ec2-metadata-token": token[0] } });
  }));
});
