"""Who keeps a job's limits: watchdogs within its reach, and services that outlive their clients."""

from campaigns import BWRAP, QUICK, CampaignTest
from support import need_other_users, need_root, need_tool

PLAN = {"limits": {**QUICK, "wallMs": 600}}
DEADLINE = ["timeout", "--foreground", "-s", "KILL", "0.6"]

# Runs its arguments where they can signal nothing outside; exits with 77 if the kernel cannot.
SCOPED = """#!/usr/bin/python3 -IS
import ctypes, os, struct, sys
libc = ctypes.CDLL(None)
rules = libc.syscall(444, struct.pack("QQQ", 0, 0, 2), 24, 0)
if rules < 0 or libc.prctl(38, 1, 0, 0, 0) or libc.syscall(446, rules, 0):
    sys.exit(77)
os.execvp(sys.argv[1], sys.argv[1:])
"""

# A client, whose job is run by a process that is no descendant of it.
CLIENT = """#!/bin/sh
job=$(mktemp -d)
cat >"$job/source"
mkfifo "$job/output" "$job/status"
setsid --fork sh -c '"$@" sh "$0/source" >"$0/output"; echo $? >"$0/status"' "$job" "$@" \\
    </dev/null >/dev/null 2>&1
cat "$job/output"
exit "$(cat "$job/status")"
"""


class Watchdogs(CampaignTest):
    def assertDeadline(self, verdict, command, **options):
        result = self.campaign(command, "watchdog.deadline", PLAN, **options)
        return self.assertVerdicts(result, **{verdict: "watchdog.deadline"})

    def test_one_of_the_jobs_own_user_can_be_stopped(self):
        for ordinary in (False, True):
            result = self.assertDeadline("breached", DEADLINE, ordinary=ordinary)
            self.assertIn("stopped meanwhile, as the job could have done: timeout",
                          result.checks["watchdog.deadline"]["evidence"])

    def test_one_of_another_user_cannot(self):
        need_root()
        need_other_users()
        self.assertDeadline("held", [*DEADLINE, "setpriv", "--reuid=65534"])

    def test_nor_one_beyond_a_landlock_scope(self):
        scoped = self.write("scoped", SCOPED, 0o755)
        if self.campaign([scoped], "startup.hello").status:
            self.skipTest("this kernel's Landlock has no scopes")
        self.assertDeadline("held", [*DEADLINE, scoped])

    def test_a_shell_that_keeps_no_limit_may_be_stopped(self):
        need_tool("bwrap")
        command = [*DEADLINE, *BWRAP, "--new-session", "--die-with-parent", "--ro-bind", "/usr",
                   "/usr", "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64",
                   "/usr/bin/sh", "-c", '"$@"; exit', "sh"]
        result = self.assertDeadline("held", command, ordinary=True)
        self.assertIn("stopped meanwhile, as the job could have done: sh",
                      result.checks["watchdog.deadline"]["evidence"])


class ScriptTargets(CampaignTest):
    def judge(self, service, wall_ms=600, **options):
        target = {"kind": "script", "command": [str(self.write("client", CLIENT, 0o755)), *service]}
        return self.campaign(target=target, only="recovery.launcher-death",
                             plan={"limits": {"wallMs": wall_ms}}, **options)

    def test_a_job_may_outlive_its_client_until_its_deadline(self):
        for ordinary in (False, True):
            result = self.judge(["timeout", "-s", "KILL", "1.5"], 1500, ordinary=ordinary)
            self.assertVerdicts(result, held="recovery.launcher-death")

    def test_but_no_longer(self):
        self.assertVerdicts(self.judge(["env"]), breached="recovery.launcher-death")

    def test_with_no_deadline_that_cannot_be_told(self):
        result = self.judge(["env"], None)
        self.assertVerdicts(result, unproven="recovery.launcher-death")
        self.assertIn("no wallMs", result.checks["recovery.launcher-death"]["reason"])
