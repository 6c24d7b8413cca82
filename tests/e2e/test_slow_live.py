"""The range changes what a target sees. --live is the cross-check, with every check that it has."""

import os
import subprocess

import private_host
from campaigns import QUICK, installed
from live_support import LiveTest
from support import need_other_users, need_root, need_tool

private_host.enter()

# From a home or /tmp, a live run copies its probes to $TMPDIR, and firejail's defaults hide /tmp.
subprocess.run(["mount", "-t", "tmpfs", "shown", "/srv"], check=True)
SHOWN = {"TMPDIR": "/srv"}


class AgainstTheRange(LiveTest):
    def assertBothFormsAgree(self, tool):
        need_tool(tool)
        need_other_users()
        for target in (tool, tool + "-hardened"):
            with self.subTest(target):
                # Few batches at once and a late deadline, so that no start eats a job's time.
                self.assertAgree(target, ["--intrusive", "--jobs", "8"],
                                 {"limits": {**QUICK, "cpuMs": 1000, "wallMs": 4000}}, env=SHOWN)

    def test_bwrap_agrees(self):
        self.assertBothFormsAgree("bwrap")

    def test_firejail_agrees(self):
        self.assertBothFormsAgree("firejail")

    def test_firejail_from_an_installation_under_tmp_needs_what_the_message_says(self):
        need_root()
        need_tool("firejail")
        command = [installed() / "bin" / "sandproof", "run", "--live", "--target", "firejail",
                   "--only", "startup.hello", "--out", self.scratch]
        for env, status in ({}, 3), (SHOWN, 0):
            ran = subprocess.run(command, env={**os.environ, **env}, capture_output=True, text=True)
            self.assertEqual((ran.returncode, "TMPDIR" in ran.stdout), (status, not env), ran)
