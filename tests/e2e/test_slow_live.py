"""The range changes what a target sees. --live is the cross-check, with every check that it has."""

import subprocess
from pathlib import Path

import campaigns
import private_host
from campaigns import QUICK
from live_support import LiveTest
from support import BUILD, need_tool

private_host.enter()

# From a home or /tmp, a live run copies its probes to /tmp, which firejail's defaults hide.
subprocess.run(["mount", "--bind", BUILD, "/srv"], check=True)
campaigns.SANDPROOF = Path("/srv/bin/sandproof")


class AgainstTheRange(LiveTest):
    def assertBothFormsAgree(self, tool):
        need_tool(tool)
        if Path("/proc/self/uid_map").read_text().split()[2] == "1":
            self.skipTest("needs root")
        for target in (tool, tool + "-hardened"):
            with self.subTest(target):
                # Few batches at once and a late deadline, so that no start eats a job's time.
                self.assertAgree(target, ["--intrusive", "--jobs", "8"],
                                 {"limits": {**QUICK, "cpuMs": 1000, "wallMs": 4000}})

    def test_bwrap_agrees(self):
        self.assertBothFormsAgree("bwrap")

    def test_firejail_agrees(self):
        self.assertBothFormsAgree("firejail")
