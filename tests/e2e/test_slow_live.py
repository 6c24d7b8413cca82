"""The range changes what a target sees. --live is the cross-check, with every check that it has."""

from pathlib import Path

import private_host
from campaigns import QUICK
from live_support import LiveTest
from support import need_tool

private_host.enter()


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
