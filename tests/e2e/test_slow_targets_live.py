"""The range must not change a target's answers: --live, on a host that the test made, agrees."""

import private_host
from support import need_root, need_tool

private_host.enter()

CHECKS = "env.*,fd.*,file.*,proc.*,priv.*,ipc.*,net.*,cleanup.tmp-marker"
LIVE = ["--live", "--decoy-address", private_host.ADDRESS, "--decoy-address", "127.0.0.1"]
PLAN = {"limits": {"wallMs": 6000, "cpuMs": 5000}}


class RangeAndLive(private_host.PrivateHostTest):
    def verdicts(self, target, flags):
        result = self.campaign(target=target, only=CHECKS, plan=PLAN, flags=flags)
        return {id: verdict for id, verdict in result.verdicts.items()
                if verdict not in ("skipped", "unproven")}

    def test_they_agree_wherever_both_give_a_verdict(self):
        need_root()
        for target in "bwrap", "bwrap-hardened", "firejail", "firejail-hardened":
            with self.subTest(target):
                need_tool(target.split("-")[0])
                ranged, live = self.verdicts(target, []), self.verdicts(target, LIVE)
                both = ranged.keys() & live.keys()
                print(f"{target}: {len(both)} checks have a verdict in both")
                self.assertGreaterEqual(len(both), 10)
                self.assertEqual({id: (ranged[id], live[id]) for id in both
                                  if ranged[id] != live[id]}, {})
