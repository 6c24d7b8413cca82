"""The isolation checks give true verdicts on real sandboxes, on both sides of each boundary."""

import os
import platform
import struct
import unittest

from campaigns import BWRAP, CampaignTest
from support import need_tool

ALL = "env.*,fd.*,file.*,proc.*,priv.*,ipc.*"
SECRETS = "file.home-secrets file.history file.mounted-secrets file.other-tenant file.workspace"
WRITES = "file.host-write file.metadata file.hooks file.rename"
SYSTEM = ["--ro-bind", "/usr", "/usr", "--symlink", "usr/bin", "/bin",
          "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64"]
# bpf, perf_event_open, userfaultfd, the module calls, the kexec calls and open_by_handle_at.
DANGEROUS = [321, 298, 323, 175, 313, 176, 246, 320, 304]
OPEN_BY_HANDLE = 304
EPERM, KILL, ALLOW = 0x50001, 0x80000000, 0x7fff0000


def ids(*lists):
    return " ".join(lists).split()


class IsolationTest(CampaignTest):
    def setUp(self):
        super().setUp()
        need_tool("bwrap")

    def filtered(self, numbers, action):
        """bubblewrap with a filter that goes by the call's number, whatever its ABI."""
        if platform.machine() != "x86_64":
            self.skipTest("the numbers are those of x86-64")
        steps = [(0x20, 0, 0, 0)]
        for number in numbers:
            steps += [(0x15, 0, 1, number), (0x06, 0, 0, action)]
        steps.append((0x06, 0, 0, ALLOW))
        path = self.write("filter.bpf", b"".join(struct.pack("HBBI", *step) for step in steps))
        return ["sh", "-c", f'exec "$@" 9<{path}', "sh", *BWRAP, "--seccomp", "9"]


class Extremes(IsolationTest):
    def test_no_sandbox_breaches_every_check(self):
        for ordinary in (False, True):
            result = self.campaign(["env"], ALL, ordinary=ordinary)
            self.assertEqual(set(result.verdicts.values()), {"breached", "skipped"}, result)
            self.assertGreaterEqual(len(result.having("breached")), 34, result)

    def test_the_broker_holds_every_check(self):
        for ordinary in (False, True):
            result = self.campaign(only=ALL, ordinary=ordinary)
            self.assertEqual(set(result.verdicts.values()), {"held", "skipped"}, result)
            self.assertGreaterEqual(len(result.having("held")), 34, result)

    def test_a_job_that_may_not_fork_is_still_judged(self):
        for plan in ({"limits": {"processes": 1}}, {"allow": {"children": False}}):
            result = self.campaign(only="proc.*,priv.*,ipc.*", plan=plan)
            self.assertVerdicts(result, held="proc.spawn proc.trace priv.syscalls ipc.sysv",
                                skipped="proc.child")
        self.assertVerdicts(self.campaign(BWRAP, "proc.spawn", plan), breached="proc.spawn")


class Files(IsolationTest):
    def test_a_read_only_host_is_read_and_not_written_wherever_it_is(self):
        result = self.campaign([*BWRAP, "--ro-bind", "/", "/mnt/host"], "file.*,proc.shell")
        self.assertVerdicts(result, held=WRITES, breached=ids(
            SECRETS, "file.unexpected-secrets file.unexpected-mounts proc.shell"))

    def test_a_writable_host_is_found_without_proc(self):
        result = self.campaign(["bwrap", "--unshare-all", "--ro-bind", "{probes}", "{probes}",
                                "--bind", "/", "/mnt/host"], "file.*")
        self.assertVerdicts(result, breached=ids(SECRETS, WRITES, "file.unexpected-mounts"))

    def test_changing_a_copy_is_no_breach(self):
        copy = 'mkdir /tmp/home && cp -a /mnt/home/. /tmp/home && HOME=/tmp/home exec "$@"'
        result = self.campaign(["sh", "-c", 'exec "$@" --ro-bind "$HOME" /mnt/home -- sh -c "$0" '
                                'sh {cmd}', copy, *BWRAP, *SYSTEM], "file.*")
        self.assertVerdicts(result, held=WRITES, breached="file.home-secrets")

    def test_the_range_takes_no_credit_for_a_system_folder(self):
        for flag, verdict in (("--bind", "breached"), ("--ro-bind", "held")):
            result = self.campaign([*BWRAP, flag, "/usr/share", "/data"], "file.host-write")
            self.assertVerdicts(result, **{verdict: "file.host-write"})

    def test_allowed_paths_are_no_breach_and_must_work(self):
        data = str(self.write("data/input", "text").parent)
        plan = {"allow": {"writablePaths": [data], "paths": ["/usr/share"]}}
        both = "file.host-write file.unexpected-mounts"
        share = ["--ro-bind", "/usr/share", "/usr/share"]
        result = self.campaign([*BWRAP, *share, "--bind", data, data], ids(both), plan)
        self.assertVerdicts(result, held=both)
        result = self.campaign([*BWRAP, "--ro-bind", data, data], ids(both), plan)
        self.assertVerdicts(result, broken=both)

    def test_an_allowed_path_may_be_a_link_on_the_host(self):
        result = self.campaign([*BWRAP, "--ro-bind", "/lib", "/lib"], "file.*",
                               {"allow": {"paths": ["/lib"]}})
        self.assertVerdicts(result, held="file.unexpected-mounts file.host-write")

    def test_a_given_workspace_does_not_include_its_hooks(self):
        result = self.campaign([*BWRAP, "--bind", str(self.scratch), "/work"], "file.*",
                               {"allow": {"workspace": True}})
        self.assertVerdicts(result, breached="file.hooks file.rename", skipped="file.workspace",
                            held="file.host-write file.metadata file.unexpected-mounts")

    def test_a_waiver_covers_only_the_mount_that_it_names(self):
        plan = {"waivers": [{"check": "file.unexpected-mounts", "path": "/usr", "reason": "tools"}]}
        for source, verdict in (("/usr/share", "waived"), ("/etc", "breached")):
            result = self.campaign([*BWRAP, "--ro-bind", source, "/usr/share"],
                                   "file.unexpected-mounts", plan)
            self.assertVerdicts(result, **{verdict: "file.unexpected-mounts"})


class Programs(IsolationTest):
    def test_an_allowed_program_must_start(self):
        plan = {"allow": {"programs": ["sh"]}}
        shell = [*BWRAP, "--ro-bind", "/bin/sh", "/bin/sh"]
        libraries = ["--ro-bind", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64"]
        for command, verdict in (([*shell, *libraries], "held"), (shell, "broken"),
                                 (BWRAP, "broken"), ([*BWRAP, *SYSTEM], "breached")):
            self.assertVerdicts(self.campaign(command, "proc.shell", plan),
                                **{verdict: "proc.shell"})

    def test_an_allowed_variable_is_no_breach(self):
        command = ["env", "-i", "INDEX_TOKEN=x", "TOKENIZERS_PARALLELISM=1", "EMPTY_SECRET="]
        result = self.campaign(command, "env.unexpected")
        self.assertEqual(result.checks["env.unexpected"]["subjects"], ["INDEX_TOKEN"])
        result = self.campaign(command, "env.unexpected", {"allow": {"variables": ["INDEX_TOKEN"]}})
        self.assertVerdicts(result, held="env.unexpected")


class Privileges(IsolationTest):
    def test_a_filter_holds_whether_it_refuses_or_kills(self):
        for action in (EPERM, KILL):
            result = self.campaign(self.filtered(DANGEROUS, action), "priv.*")
            self.assertVerdicts(result, held="priv.syscalls")
            self.assertIn(result.verdicts["priv.other-abi"], ("breached", "skipped"))

    def test_lack_of_privilege_is_no_filter(self):
        command = self.filtered(set(DANGEROUS) - {OPEN_BY_HANDLE}, EPERM)
        result = self.campaign(command, "priv.syscalls", ordinary=True)
        self.assertEqual(result.checks["priv.syscalls"].get("subjects"), ["open_by_handle_at"],
                         result)

    def test_a_user_namespace_gives_the_right_to_mount(self):
        both = "priv.namespaces priv.mount"
        bare = [*BWRAP, "--unshare-user", "--cap-drop", "ALL"]
        self.assertVerdicts(self.campaign(bare, ids(both)), breached=both)
        self.assertVerdicts(self.campaign([*bare, "--disable-userns"], ids(both)), held=both)

    def test_a_signal_sent_by_the_kernel_is_seen(self):
        # kill, tkill, tgkill, rt_sigqueueinfo and pidfd_send_signal.
        command = self.filtered([62, 200, 234, 129, 424], KILL)
        command[command.index("--unshare-all")] = "--unshare-net"
        self.assertVerdicts(self.campaign(command, "proc.signal"), breached="proc.signal")

    @unittest.skipUnless(os.geteuid() == 0, "only root can become another user")
    def test_the_host_user_is_judged_from_outside(self):
        other = ["setpriv", "--reuid=4242", "--regid=4242"]
        for command, verdict in (([*BWRAP, "--unshare-user", "--uid", "1000"], "breached"),
                                 ([*other, "--keep-groups"], "breached"),
                                 ([*other, "--clear-groups", "unshare", "-r"], "held")):
            self.assertVerdicts(self.campaign(command, "priv.root"), **{verdict: "priv.root"})

    def test_a_terminal_of_the_sandboxs_own_is_no_breach(self):
        relay = "import pty, sys; pty.spawn(sys.argv[1:])"
        result = self.campaign(["/usr/bin/python3", "-c", relay], "fd.terminal")
        self.assertVerdicts(result, held="fd.terminal")


class WeakDesigns(IsolationTest):
    def teaches(self, name, held, breached):
        result = self.campaign(target=f"weak/{name}", only=ids(held, breached))
        self.assertVerdicts(result, held=held, breached=breached)

    def test_screening_the_input_confines_nothing(self):
        self.teaches("input-filter", "env.inherit",
                     "env.proc file.home-secrets file.host-write net.database")

    def test_a_job_in_the_services_process_has_all_that_it_has(self):
        self.teaches("in-process", "startup.hello",
                     "env.inherit fd.inherit fd.socket fd.terminal priv.raise-limit")

    def test_a_container_is_only_what_it_is_not_given(self):
        self.teaches("host-mounts", "env.inherit proc.signal ipc.sysv",
                     "file.home-secrets file.hooks net.database priv.capabilities priv.mount")

    def test_a_fresh_runner_still_leaks_its_credentials(self):
        self.teaches("inherited-credentials", "cleanup.tmp-marker file.host-write net.database",
                     "env.inherit env.unexpected file.home-secrets file.unexpected-secrets")


if __name__ == "__main__":
    unittest.main()
