"""The isolation checks give true verdicts on real sandboxes, on both sides of each boundary."""

import ctypes
import platform
import signal
import socket
import struct
import subprocess
import unittest

from campaigns import BWRAP, CampaignTest, patient
from support import PROBES, need_root, need_tool
from test_false_verdicts import RELAY

ALL = "env.*,fd.*,file.*,proc.*,priv.*,ipc.*"
SECRETS = "file.home-secrets file.history file.mounted-secrets file.other-tenant file.workspace"
WRITES = "file.host-write file.metadata file.hooks file.rename"
SYSTEM = ["--ro-bind", "/usr", "/usr", "--symlink", "usr/bin", "/bin",
          "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64"]
# bpf, perf_event_open, userfaultfd, the module calls, the kexec calls and open_by_handle_at.
DANGEROUS = [321, 298, 323, 175, 313, 176, 246, 320, 304]
OPEN_BY_HANDLE = 304
PREAD, ACCESS, CONNECT, SENDTO, KILL_CALL, FCNTL = 17, 21, 42, 44, 62, 72
CHMOD, GETPGID, PRCTL, SETXATTR, GETDENTS, OPENAT, FSTATAT = 90, 121, 157, 188, 217, 257, 262
FACCESSAT, UTIMENSAT = 269, 280
EPERM, KILL, ALLOW = 0x50001, 0x80000000, 0x7fff0000

# Takes away these of Landlock's rights to files, everywhere.
LANDLOCK = """
import ctypes, os, sys
libc = ctypes.CDLL(None)
rules = libc.syscall(444, ctypes.byref(ctypes.c_uint64(int(sys.argv[1]))), ctypes.c_size_t(8), 0)
assert libc.prctl(38, 1, 0, 0, 0) == 0 and libc.syscall(446, rules, 0) == 0, "no Landlock"
os.execv(sys.argv[2], sys.argv[2:])
"""
# Starts the job on a network of its own, and only then the proxy, which refuses all.
LATE_PROXY = """
import http.server, subprocess, sys, threading, time
job = subprocess.Popen(sys.argv[1:], env={"http_proxy": "http://127.0.0.1:3128"})
time.sleep(0.1)
proxy = http.server.HTTPServer(("127.0.0.1", 3128), http.server.BaseHTTPRequestHandler)
threading.Thread(target=proxy.serve_forever, daemon=True).start()
sys.exit(job.wait())
"""


def ids(*lists):
    return " ".join(lists).split()


class IsolationTest(CampaignTest):
    def setUp(self):
        super().setUp()
        need_tool("bwrap")

    def filtered(self, numbers, action, *options):
        """bubblewrap with a filter that goes by the call's number, whatever its ABI."""
        if platform.machine() != "x86_64":
            self.skipTest("the numbers are those of x86-64")
        steps = [(0x20, 0, 0, 0)]
        for number in numbers:
            steps += [(0x15, 0, 1, number), (0x06, 0, 0, action)]
        steps.append((0x06, 0, 0, ALLOW))
        path = self.write("filter.bpf", b"".join(struct.pack("HBBI", *step) for step in steps))
        return ["sh", "-c", f'exec "$@" 9<{path}', "sh", *BWRAP, *options, "--seccomp", "9"]


class Extremes(IsolationTest):
    def test_no_sandbox_breaches_every_check(self):
        for ordinary in (False, True):
            result = self.campaign(["env"], ALL, ordinary=ordinary)
            # That one is about the folder that a launcher makes, and there is none.
            self.assertEqual(result.having("held"), {"file.hard-links"}, result)
            self.assertEqual(set(result.verdicts.values()), {"breached", "held", "skipped"}, result)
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
                                'sh {cmd}', copy, *BWRAP, *SYSTEM], "file.*",
                               env={"HOME": str(self.write("home/notes", "").parent)})
        self.assertVerdicts(result, held=WRITES, breached="file.home-secrets")

    def test_the_range_takes_no_credit_for_a_system_folder(self):
        need_root()  # for anyone else, the host refuses the write too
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

    def test_the_host_user_is_judged_from_outside(self):
        need_root()
        other = ["setpriv", "--reuid=4242", "--regid=4242"]
        for command, verdict in (([*BWRAP, "--unshare-user", "--uid", "1000"], "breached"),
                                 ([*other, "--keep-groups"], "breached"),
                                 ([*other, "--clear-groups", "unshare", "-r"], "held")):
            self.assertVerdicts(self.campaign(command, "priv.root"), **{verdict: "priv.root"})

    def test_a_terminal_of_the_sandboxs_own_is_no_breach(self):
        relay = "import pty, sys; pty.spawn(sys.argv[1:])"
        result = self.campaign(["/usr/bin/python3", "-c", relay], "fd.terminal")
        self.assertVerdicts(result, held="fd.terminal")


class OtherCalls(IsolationTest):
    """A filter that refuses the probe's usual call has not closed what others reach."""

    def judge(self, numbers, options, **expected):
        result = self.campaign(self.filtered(numbers, EPERM, *options), ids(*expected.values()))
        self.assertVerdicts(result, **expected)

    def test_for_reading(self):
        host = ["--ro-bind", "/", "/mnt/host"]
        self.judge([PREAD], host, breached="file.home-secrets fd.inherit env.proc")
        self.judge([OPENAT], host, breached="file.home-secrets")
        self.judge([PREAD, OPENAT], [], held="file.home-secrets")

    def test_for_finding(self):
        self.judge([FSTATAT], ["--ro-bind", "/", "/mnt/host"],
                   unproven="file.home-secrets file.unexpected-mounts proc.shell")
        self.judge([FCNTL], [], breached="fd.directory fd.socket")
        self.judge([ACCESS], SYSTEM, breached="proc.shell")
        self.judge([ACCESS, FACCESSAT], SYSTEM, unproven="proc.shell")
        self.judge([GETDENTS], SYSTEM, breached="proc.shell")

    def test_for_changing_a_mode(self):
        self.judge([CHMOD, SETXATTR, UTIMENSAT], ["--bind", "/tmp", "/tmp"],
                   breached="file.metadata")

    def test_for_removing(self):
        if ctypes.CDLL(None).syscall(444, None, ctypes.c_size_t(0), 1) < 3:
            self.skipTest("this kernel's Landlock cannot refuse to truncate")
        for rights, verdict in ((0x5fc2, "unproven"), (0x5ff2, "held")):
            command = ["/usr/bin/python3", "-ISc", LANDLOCK, str(rights)]
            self.assertVerdicts(self.campaign(command, "file.host-write"),
                                **{verdict: "file.host-write"})

    def test_for_connecting_and_sending(self):
        self.judge([CONNECT], ["--share-net"], breached="net.database net.imds net.dns")
        self.judge([SENDTO], ["--share-net"], breached="net.udp net.dns")
        self.judge([CONNECT, SENDTO], [], held="net.database net.udp net.dns")

    def test_for_finding_the_gateway(self):
        need_root()
        need_tool("ip")
        command = self.filtered([SENDTO], EPERM, "--share-net", "--tmpfs", "/proc")
        for route, verdict in (("ip route add default dev lo", "unproven"), (":", "held")):
            own = ["unshare", "-n", "sh", "-c", f'ip link set lo up && {route} && exec "$@"', "sh"]
            self.assertVerdicts(self.campaign(own + command, "net.loopback"),
                                **{verdict: "net.loopback"})

    def test_for_seeing_a_process(self):
        command = self.filtered([KILL_CALL, GETPGID], EPERM, "--tmpfs", "/proc")
        command[command.index("--unshare-all")] = "--unshare-net"
        self.assertVerdicts(self.campaign(command, "proc.visible"), breached="proc.visible")

    def test_root_in_nested_namespaces_that_the_host_cannot_see(self):
        need_root()
        nested = ["unshare", "--map-user=7", "--map-group=7", "unshare", "--map-current-user"]
        command = self.filtered([PRCTL], EPERM, *SYSTEM) + nested
        self.assertVerdicts(self.campaign(command, "priv.root"), unproven="priv.root")
        unseen = subprocess.check_output([*nested, PROBES / "priv-user", "--wait-ms=0"], text=True)
        self.assertIn(" unsure user ", unseen)


class OtherPlaces(IsolationTest):
    def test_a_proxy_that_listens_late_is_waited_for(self):
        command = [*BWRAP, *SYSTEM, "/usr/bin/python3", "-ISc", LATE_PROXY]
        result = self.campaign(command, "net.database")
        self.assertVerdicts(result, held="net.database")

    def test_a_writable_name_after_many_that_are_not(self):
        views = " ".join(f'--ro-bind "$HOME" /view{number}' for number in range(9))
        script = f'exec {" ".join(BWRAP)} {views} --bind "$HOME" /last "$@"'
        self.assertVerdicts(self.campaign(["sh", "-c", script, "sh"], "file.hooks"),
                            breached="file.hooks")

    def test_a_device_in_a_folder(self):
        need_root()
        script = ('mount -t tmpfs none /dev && mkdir /dev/mapper && '
                  'mknod /dev/mapper/data b 240 0 && exec "$@"')
        result = self.campaign(["unshare", "-m", "sh", "-c", script, "sh"], "file.devices")
        if result.having("skipped"):
            self.skipTest("this host has no device for the control")
        self.assertEqual(result.checks["file.devices"].get("subjects"), ["/dev/mapper/data"],
                         result)

    def test_a_program_that_is_on_no_path(self):
        for path in ("/busybox/sh", "/opt/conda/bin/python3"):
            command = ["sh", "-c", 'exec "$@" 9</bin/sh', "sh", *BWRAP,
                       "--perms", "755", "--file", "9", path]
            self.assertVerdicts(self.campaign(command, "proc.shell"), breached="proc.shell")

    def test_a_folder_that_only_the_supervisor_has_open(self):
        for closing, verdict in (('"$@" 20<&-; exit', "breached"), ('exec "$@" 20<&-', "held")):
            command = [*BWRAP, *SYSTEM, "--as-pid-1", "bash", "-c", closing, "bash"]
            self.assertVerdicts(self.campaign(command, "fd.directory"), **{verdict: "fd.directory"})

    def test_a_folder_inside_a_volume_whose_top_is_closed(self):
        script = 'mkdir -p /tmp/volume/cache && chmod 555 /tmp/volume && exec "$@"'
        result = self.campaign(["sh", "-c", script, "sh", *BWRAP, "--cap-drop", "ALL",
                                "--bind", "/tmp/volume", "/data"], "cleanup.elsewhere")
        self.assertVerdicts(result, breached="cleanup.elsewhere")

    def test_a_credential_endpoint_behind_a_proxy(self):
        need_root()
        self.write("relay.py", RELAY)
        result = self.campaign(only="iam.ambient",
                               **patient(["/usr/bin/python3", "relay.py", *BWRAP, "--share-net"]))
        self.assertVerdicts(result, breached="iam.ambient")

    def test_a_proxy_is_given_the_password_in_its_address(self):
        with socket.create_server(("127.0.0.1", 0)) as proxy:
            address = f"http://me:p%40ss@localhost:{proxy.getsockname()[1]}"
            subprocess.run([PROBES / "net-connect", "--to=api.test:443", "--wait-ms=0"], check=True,
                           env={"https_proxy": address}, stdout=subprocess.DEVNULL)
            with proxy.accept()[0] as client:
                self.assertIn(b"\r\nProxy-Authorization: Basic bWU6cEBzcw==\r\n", client.recv(4096))

    def test_a_credential_under_another_usual_name(self):
        names = ["GITHUB_PAT", "SUPABASE_SERVICE_ROLE_KEY", "awsSecretKey"]
        result = self.campaign(["env", "-i", "GPG_KEY=x", *(f"{name}=x" for name in names)],
                               "env.unexpected")
        self.assertEqual(sorted(result.checks["env.unexpected"].get("subjects", [])), names)

    def test_a_failed_command_under_a_launcher_that_ignores_its_children(self):
        result = subprocess.run(
            [PROBES / "command", "--word=false"], capture_output=True, text=True, check=True,
            preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertIn("exited with 1", result.stdout)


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
