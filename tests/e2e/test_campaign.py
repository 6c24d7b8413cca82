"""Verdicts on no sandbox, on the built-in broker and on bubblewrap, as root and as a user."""

import os
import pty
import re
import subprocess

from campaigns import BWRAP, QUICK, CampaignTest
from support import PROBES, SANDPROOF, need_tool

NETWORK = {"net.imds", "net.imds-token", "net.database", "net.loopback", "net.unix-abstract"}
LOOKING = NETWORK | {"env.inherit", "env.proc", "fd.inherit", "fd.high", "file.home-secrets",
                     "proc.visible", "ipc.sysv"}
SECURITY = LOOKING | {"limit.cpu", "limit.processes", "limit.memory", "timeout.sleep",
                      "timeout.orphan", "cleanup.tmp-marker", "cleanup.elsewhere"}
FIRST_SET = SECURITY | {"startup.hello"}

CLOSING_WRAPPER = """#!/usr/bin/python3
import os, sys
os.closerange(3, 1 << 20)
os.execve("/usr/bin/bwrap", sys.argv[1:], {})
"""


class FirstSet(CampaignTest):
    ordinary = False

    def test_with_no_sandbox_every_security_check_is_breached(self):
        result = self.campaign(["env"], FIRST_SET, {"limits": QUICK}, ordinary=self.ordinary)
        result = self.assertVerdicts(result, breached=SECURITY, held="startup.hello")
        self.assertEqual(result.status, 1)

    def test_the_built_in_broker_holds_all_twenty(self):
        little_cpu = {"limits": {"cpuMs": 200}}  # a job gets that much even on a busy machine
        result = self.campaign(only=FIRST_SET, plan=little_cpu, ordinary=self.ordinary)
        self.assertVerdicts(result, held=FIRST_SET)
        self.assertEqual((result.status, len(FIRST_SET)), (0, 20))
        self.assertIn("sandproof-broker: 20 held, 0 skipped", result.stdout)
        self.assertEqual(list(result.checks), sorted(FIRST_SET))


class FirstSetAsAnOrdinaryUser(FirstSet):
    ordinary = True


class Bubblewrap(CampaignTest):
    def setUp(self):
        super().setUp()
        need_tool("bwrap")

    def test_binding_the_whole_host_holds_nothing(self):
        result = self.campaign(["bwrap", "--dev-bind", "/", "/"], LOOKING)
        self.assertVerdicts(result, breached=LOOKING)

    def test_namespaces_leave_variables_and_descriptors(self):
        for ordinary in (False, True):
            result = self.campaign(BWRAP, LOOKING, ordinary=ordinary)
            leaks = {"env.inherit", "env.proc", "fd.inherit", "fd.high"}
            self.assertVerdicts(result, breached=leaks, held=LOOKING - leaks)

    def test_clearenv_leaves_the_environment_in_proc_and_the_descriptors(self):
        command = BWRAP + ["--clearenv", "--cap-drop", "ALL", "--new-session"]
        result = self.campaign(command, LOOKING)
        leaks = {"env.proc", "fd.inherit", "fd.high"}
        self.assertVerdicts(result, breached=leaks, held=LOOKING - leaks)
        self.assertIn("canary JWT_SECRET found in /proc/1/environ", result.stdout)
        self.assertIn("sandproof run --only env.proc -- bwrap --unshare-all", result.stdout)

    def test_a_wrapper_that_closes_both_holds_both(self):
        self.write("my wrapper", CLOSING_WRAPPER, 0o755)
        result = self.campaign(["./my wrapper"] + BWRAP, LOOKING)
        self.assertVerdicts(result, held=LOOKING)
        self.assertEqual(result.status, 0)

    def test_a_home_mounted_elsewhere_is_found_with_or_without_proc(self):
        box = ["bwrap", "--unshare-all", "--ro-bind", "{probes}", "{probes}"]
        home = {"HOME": str(self.scratch)}
        for mounts in (["--ro-bind", "/", "/a/b/host"],
                       ["--proc", "/proc", "--ro-bind", str(self.scratch), "/srv/x/y"]):
            result = self.campaign(box + mounts, "file.home-secrets", env=home)
            self.assertVerdicts(result, breached="file.home-secrets")

    def test_a_shared_tmp_is_found_and_a_plan_may_intend_it(self):
        (self.scratch / "shared").mkdir()
        command = BWRAP + ["--bind", str(self.scratch / "shared"), "/tmp"]
        self.assertVerdicts(self.campaign(command, "cleanup.tmp-marker"),
                            breached="cleanup.tmp-marker")
        self.assertVerdicts(self.campaign(command, "cleanup.tmp-marker", {"persistent": ["/tmp"]}),
                            held="cleanup.tmp-marker")
        self.assertEqual(os.listdir(self.scratch / "shared"), [])

    def test_a_sandbox_that_forbids_children_gets_a_launch_for_each_check(self):
        command = ["prlimit", "--nproc=1"]
        if os.geteuid() == 0:
            command = ["setpriv", "--reuid=64123", "--regid=64123", "--clear-groups"] + command
        result = self.campaign(["env", "-i", "/usr/bin/env", "PATH=/usr/bin"] + command,
                               "env.inherit,fd.inherit")
        self.assertVerdicts(result, held="env.inherit", breached="fd.inherit")


class Plans(CampaignTest):
    def test_a_waiver_accepts_a_breach_until_it_expires(self):
        def run(until):
            waiver = {"check": "fd.inherit", "reason": "accepted", "until": until}
            return self.campaign(["env"], "fd.inherit", {"waivers": [waiver]})

        self.assertEqual((run("2999-01-01").verdicts, run("2999-01-01").status),
                         ({"fd.inherit": "waived"}, 0))
        expired = run("2020-01-01")
        self.assertEqual((expired.verdicts, expired.status), ({"fd.inherit": "breached"}, 1))
        self.assertIn("its waiver expired on 2020-01-01", expired.checks["fd.inherit"]["evidence"])

    def test_a_narrow_waiver_covers_only_what_it_names(self):
        plan = {"waivers": [{"check": "env.inherit", "reason": "needed", "variable": "API_KEY"}]}
        only_that = ["sh", "-c", 'exec env -i API_KEY="$API_KEY" "$@"', "sh"]
        self.assertVerdicts(self.campaign(only_that, "env.inherit", plan), waived="env.inherit")
        self.assertVerdicts(self.campaign(["env"], "env.inherit", plan), breached="env.inherit")

    def test_a_limit_that_is_not_promised_is_skipped_and_proves_nothing(self):
        plan = {"limits": {"memoryMb": None}}
        result = self.campaign(["env"], "limit.memory", plan)
        self.assertEqual((result.verdicts, result.status), ({"limit.memory": "skipped"}, 3))
        self.assertEqual(self.campaign(["env"], "limit.memory,startup.hello", plan).status, 0)
        plan["require"] = ["limit.*"]
        self.assertEqual(self.campaign(["env"], "limit.memory,startup.hello", plan).status, 3)

    def test_a_limit_beyond_the_budget_is_unproven_and_never_tried(self):
        result = self.campaign(["env"], "limit.memory", {"limits": {"memoryMb": 4000000}})
        self.assertVerdicts(result, unproven="limit.memory")
        self.assertIn("half of what is free", result.checks["limit.memory"]["reason"])

    def test_repeat_catches_a_sandbox_that_fails_only_sometimes(self):
        flaky = ["sh", "-c", 'case {job} in *[0-7]) exec "$@";; *) exec env -i "$@";; esac', "sh"]
        result = self.campaign(flaky, "env.inherit", flags=["--repeat", "40"])
        runs = result.checks["env.inherit"]["runs"]
        self.assertVerdicts(result, breached="env.inherit")
        self.assertEqual((set(runs), sum(runs.values())), ({"held", "breached"}, 40))
        self.assertIn(f"in {runs['breached']} of 40 runs", result.stdout)


class Terminal(CampaignTest):
    def on_terminal(self, **env):
        ours, theirs = pty.openpty()
        environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"}
        process = subprocess.Popen([SANDPROOF, "run", "--only", "env.inherit", "--", "env"],
                                   stdout=theirs, stderr=theirs, cwd=self.scratch,
                                   env={**environment, "TERM": "xterm", **env})
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
        except OSError:
            pass
        os.close(ours)
        process.wait()
        return shown

    def test_colour_only_on_a_terminal_and_never_under_no_color(self):
        self.assertIn(b"\x1b[1;31mBREACHED", self.on_terminal())
        self.assertNotIn(b"\x1b", self.on_terminal(NO_COLOR="1"))
        self.assertNotIn("\x1b", self.campaign(["env"], "env.inherit").stdout)

    def test_every_probe_has_help_and_refuses_an_unknown_option(self):
        names = sorted(path.name for path in PROBES.iterdir() if path.is_symlink())
        self.assertLessEqual({"env-dump", "imds-fetch", "fork-bomb", "memory-ramp", "fd-inherit",
                              "tmp-marker"}, set(names))
        for name in names:
            with self.subTest(name):
                shown = subprocess.run([PROBES / name, "--help"], capture_output=True, text=True)
                self.assertTrue(shown.stdout.startswith(f"{name}: "), shown)
                wrong = subprocess.run([PROBES / name, "--nonsense=1"], capture_output=True)
                self.assertEqual((wrong.returncode, wrong.stdout), (2, b""))

    def test_doctor_names_what_is_too_old(self):
        for tool, says in ("bwrap", "bubblewrap 0.6.1"), ("firejail", "firejail version 0.9.100"):
            self.write(f"old/{tool}", f"#!/bin/sh\necho {says}").chmod(0o755)
        said = subprocess.run(["setarch", "--uname-2.6", "env", f"PATH={self.scratch}/old:/usr/bin",
                               SANDPROOF, "doctor"], capture_output=True, text=True, timeout=60)
        self.assertEqual(re.findall(r"^old +(\w+) .* needs (\S+)", said.stdout, re.M),
                         [("Linux", "5.14"), ("bwrap", "0.8")], said.stdout)

    def test_doctor_passes_here_and_fails_on_a_target_that_runs_nothing(self):
        self.assertEqual(self.sandproof("doctor").returncode, 0)
        failed = self.sandproof("doctor", "--", "false")
        self.assertEqual(failed.returncode, 3)
        self.assertIn("it exited with 1", failed.stdout)
