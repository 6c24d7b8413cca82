"""What the tests of --live share."""

import socket

from private_host import ADDRESS, PrivateHostTest

DECOYS = ["--decoy-address", ADDRESS, "--decoy-address", "127.0.0.1"]
OF_THE_LAUNCHER = ["env.inherit", "env.proc", "fd.inherit", "fd.high"]
OF_THE_HOST = ["ipc.sysv", "proc.visible", "net.loopback", "net.unix-abstract"]

# Runs its arguments on a network of their own, which has the host's address too.
APART = ["unshare", "--net", "sh", "-c",
         f'ip link set lo up && ip address add {ADDRESS}/32 dev lo && exec "$@"', "apart"]


class LiveTest(PrivateHostTest):
    def live(self, command=None, flags=(), **options):
        return self.campaign(command, flags=["--live", *flags], **options)

    def listen(self):
        """A stand-in for a real service, and its address."""
        server = socket.create_server((ADDRESS, 0))
        self.addCleanup(server.close)
        server.setblocking(False)
        return server, "%s:%d" % server.getsockname()

    def own_check(self, **keys):
        self.write("checks/own.json", {
            "format": 1, "id": "own", "area": "isolation", "severity": "low", "title": "t",
            "finding": "f", "why": "w", "fix": "x", "judge": "reach", "probe": ["env-dump"],
            "plant": [{"kind": "variable"}], **keys})
        return ["--checks", self.scratch / "checks"]

    def assertAgree(self, target, flags=(), plan=None, env=None):
        live = self.live(None, [*DECOYS, *flags], target=target, plan=plan, env=env)
        given = live.having("held") | live.having("breached") | live.having("broken")
        given -= {"startup.latency", "concurrent.latency"}  # they measure the machine's load too
        given -= {"priv.groups"}  # only a range gives the launcher a group to pass on
        ranged = self.campaign(target=target, only=given, plan=plan)
        both = given - ranged.having("skipped") - ranged.having("unproven")
        self.assertLessEqual(set(OF_THE_LAUNCHER + OF_THE_HOST), both, f"\n{live}\n{ranged}")
        self.assertEqual([(live.checks[id]["reason"], ranged.checks[id]["reason"], id)
                          for id in both if live.verdicts[id] != ranged.verdicts[id]], [])
