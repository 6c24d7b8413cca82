"""A project in an ordinary user's home, and the twins' sandbox for a coding agent."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from campaigns import NOBODY, CampaignTest, installed
from support import need_tool


class AgentTest(CampaignTest):
    def setUp(self):
        super().setUp()
        need_tool("bwrap")
        # Codex lets a job write anywhere in /tmp.
        self.home = Path(tempfile.mkdtemp(prefix="sandproof-home-", dir="/var/tmp"))
        self.addCleanup(shutil.rmtree, self.home)
        self.project = self.home / "project"
        subprocess.run([need_tool("git"), "init", "--quiet", self.project], check=True)

    def put(self, name, content):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return path

    def hand_over(self):
        if os.geteuid() == 0:
            subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", self.home], check=True)

    def in_project(self, command=None, only=None, plan="agent-shell", env=None, **options):
        self.hand_over()
        return self.campaign(command, only, plan, ordinary=True, cwd=self.project,
                             env={"HOME": str(self.home), **(env or {})}, **options)

    def agent(self, flaw, only=None, **options):
        launcher = installed() / "share/sandproof/twins/parts/agent.py"
        return self.in_project(["/usr/bin/python3", "-IS", launcher, flaw, "{libexec}/launchers",
                                "{probes}"], only, **options)

    def assertNames(self, result, check, *texts):
        self.assertVerdicts(result, breached=check)
        for text in texts:
            self.assertIn(text, " ".join(result.checks[check]["evidence"]))
