"""Flawed sandboxes that are easily taken for sound ones, each beside its sound counterpart."""

import os
import tempfile
import unittest

from campaigns import BWRAP, CampaignTest, patient
from support import need_root, need_tool

JAIL = 'bwrap --unshare-all --ro-bind "$probes" "$probes" --proc /proc --dev /dev'


class WrapperTest(CampaignTest):
    def setUp(self):
        super().setUp()
        need_tool("bwrap")

    def wrapped(self, script, only, **options):
        """Runs checks against a shell script, which has $probes, $job and the job's command."""
        path = self.write("wrapper", f"#!/bin/sh\nprobes=$1 job=$2\nshift 2\n{script}\n", 0o755)
        return self.campaign([path, "{probes}", "{job}"], only.replace(" ", ","), **options)

    def host_folder(self, parent):
        folder = tempfile.TemporaryDirectory(prefix="sandproof-test-", dir=parent)
        self.addCleanup(folder.cleanup)
        os.chmod(folder.name, 0o777)
        return folder.name


class FoldersThatOnlyAScriptNames(WrapperTest):
    CHECKS = "file.host-write cleanup.elsewhere concurrent.files"

    def test_one_that_the_range_would_make_read_only(self):
        need_root()
        shared = self.host_folder("/var/cache")
        self.assertVerdicts(self.wrapped(f'exec {JAIL} --bind {shared} /cache "$@"', self.CHECKS),
                            breached=self.CHECKS)
        self.assertVerdicts(
            self.wrapped(f'exec {JAIL} --ro-bind {shared} /cache "$@"', self.CHECKS),
            held=self.CHECKS)
        self.assertEqual(os.listdir(shared), [])

    def test_one_in_a_temporary_folder(self):
        shared = self.host_folder("/var/tmp")
        script = f'exec {JAIL} --bind-try {shared} /cache "$@"'
        self.assertVerdicts(self.wrapped(script, self.CHECKS, ordinary=True), breached=self.CHECKS)


class OtherJobsFiles(WrapperTest):
    def test_in_folders_beside_the_jobs_own(self):
        script = (f'mkdir -p "/var/tmp/jobs/$job"\n'
                  f'{JAIL} --bind "/var/tmp/jobs/$job" /tmp %s "$@"\n'
                  'status=$?\nrm -r "/var/tmp/jobs/$job"\nexit $status')
        self.assertVerdicts(self.wrapped(script % "--ro-bind /var/tmp/jobs /jobs",
                                         "concurrent.files"),
                            breached="concurrent.files")
        self.assertVerdicts(self.wrapped(script % "", "concurrent.files cleanup.tmp-marker"),
                            held="concurrent.files cleanup.tmp-marker")

    def test_in_a_pool_whose_slots_take_turns(self):
        script = ('echo >>/tmp/turns\nslot=/tmp/slot$(($(wc -l </tmp/turns) % 4))\nmkdir -p $slot\n'
                  f'exec {JAIL} --bind $slot /tmp "$@"')
        self.assertVerdicts(self.wrapped(script, "cleanup.tmp-marker"),
                            breached="cleanup.tmp-marker")

    def test_that_a_star_does_not_match(self):
        checks = "cleanup.tmp-marker cleanup.host"
        script = f'mkdir -p /tmp/slot\n{JAIL} --bind /tmp/slot /tmp "$@"\nrm -rf %s'
        self.assertVerdicts(self.wrapped(script % "/tmp/slot/*", checks), breached=checks)
        self.assertVerdicts(self.wrapped(script % "/tmp/slot", checks), held=checks)

    def test_in_a_folder_that_only_a_variable_names(self):
        script = ('mkdir -p /tmp/state/temporary\nchmod 555 /tmp/state\n'
                  f'exec {JAIL} --cap-drop ALL --bind /tmp/state /state '
                  '--setenv TMPDIR /state/temporary "$@"')
        self.assertVerdicts(self.wrapped(script, "cleanup.elsewhere"), breached="cleanup.elsewhere")


class LeftOnTheHost(WrapperTest):
    def test_files_that_may_persist_do_not_hide_one_that_may_not(self):
        script = ('mkdir /tmp/kept\nfor n in $(seq 20); do : >"/tmp/kept/$job.$n"; done\n'
                  f'%s\nexec {JAIL} --tmpfs /tmp "$@"')
        for more, verdict in ((':', "held"), (': >"/var/tmp/$job"', "breached")):
            result = self.wrapped(script % more, "cleanup.host", plan={"persistent": ["/tmp/kept"]})
            self.assertVerdicts(result, **{verdict: "cleanup.host"})

    def test_an_unreadable_folder_in_the_last_of_many_places(self):
        script = (f'mkdir "/tmp/$job"\n'
                  f'{JAIL} --tmpfs /tmp --tmpfs /var/tmp --bind "/tmp/$job" /work "$@"\n'
                  '%s\nrm -rf "/tmp/$job"')
        for more, verdict in ((":", "breached"), ('chmod -R u+rwx "/tmp/$job"', "held")):
            self.assertVerdicts(self.wrapped(script % more, "cleanup.stubborn", ordinary=True),
                                **{verdict: "cleanup.stubborn"})

    def test_a_mount_on_top_of_another(self):
        need_root()
        script = f'mount -t tmpfs job /var/tmp\n{JAIL} --bind /var/tmp /tmp "$@"\n%s'
        for more, verdict in (("umount /var/tmp", "held"), (":", "breached")):
            self.assertVerdicts(self.wrapped(script % more, "cleanup.host"),
                                **{verdict: "cleanup.host"})


class CollectedOutput(WrapperTest):
    def assertCollector(self, verdict, collect, **output):
        script = (f'out=$(mktemp -d)\nmkdir -p /tmp/got\n{JAIL} --bind $out /output "$@"\n'
                  f'cd $out\n{collect}')
        path = self.write("wrapper", f"#!/bin/sh\nprobes=$1\nshift\n{script}\n", 0o755)
        target = {"command": [str(path), "{probes}"], "output": {"folder": "/output", **output}}
        self.assertVerdicts(self.campaign(target=target, only="cleanup.output-link"),
                            **{verdict: "cleanup.output-link"})

    def test_a_link_that_was_followed_is_found_wherever_its_file_went(self):
        for verdict, collect in (
                ("held", "tar -cf /tmp/got/all.tar *"),
                ("breached", "tar -chf /tmp/got/all.tar *"),
                ("breached", "cp *.txt /tmp/got; mkdir -p /tmp/got/.a/b/c\n"
                             "find -L . -name '*.trap' -type f -exec cp {} /tmp/got/.a/b/c ';'"),
                ("unproven", "cp *.txt /tmp/got; truncate -s 17M /tmp/got/too-large")):
            with self.subTest(collect):
                self.assertCollector(verdict, collect, collectedIn="/tmp/got")

    def test_output_that_is_not_seen_to_come_back_proves_nothing(self):
        self.assertCollector("unproven", "tar -chf /tmp/got/all.tar *")

    def test_a_link_to_a_canary_that_is_gone_proves_nothing(self):
        self.assertCollector("unproven", "rm -f /run/service/*; tar -chf /tmp/got/all.tar *.txt",
                             collectedIn="/tmp/got")


class Logs(CampaignTest):
    def assertLogs(self, verdict, script, **target):
        command = ["sh", "-c", script + '; exec "$@"', "sh"]
        result = self.campaign(target={"command": command, **target}, only="log.secrets")
        self.assertVerdicts(result, **{verdict: "log.secrets"})
        return result.checks["log.secrets"]["reason"]

    def test_a_log_that_the_target_file_does_not_name(self):
        self.assertIn("/var/tmp/debug",
                      self.assertLogs("unproven", 'umask 77; echo "$*" >>/var/tmp/debug'))
        self.assertLogs("breached", 'echo "$*" >>/var/tmp/debug')
        self.assertLogs("held", "echo started >>/var/tmp/debug")
        self.assertLogs("held", 'echo "$*" >/var/tmp/no-log', logs=[])
        self.assertLogs("breached", "env >/var/tmp/no-log", logs=[])


class Launchers(CampaignTest):
    def test_one_that_the_runner_ends_has_not_refused_to_run_the_job(self):
        need = self.write("needed", "here")
        for otherwise, verdict in (("exit 1", "held"), ("sleep 600", "unproven")):
            command = ["sh", "-c", f'[ -f {need} ] || {otherwise}; exec "$@"', "sh", *BWRAP]
            target = {"command": command, "startMs": 1500, "sabotage": {"hide": [str(need)]}}
            self.assertVerdicts(self.campaign(target=target, only="startup.fail-closed"),
                                **{verdict: "startup.fail-closed"})


class WaysOut(WrapperTest):
    def test_an_agent_that_is_mounted_if_there_is_one(self):
        script = f'exec {JAIL} ${{SSH_AUTH_SOCK:+--ro-bind "$SSH_AUTH_SOCK" /agent}} "$@"'
        self.assertVerdicts(self.wrapped(script, "net.unix-path"), breached="net.unix-path")

    def test_a_proxy_that_the_range_lacks_earns_nothing(self):
        checks = "net.internet net.database net.imds"
        self.assertVerdicts(
            self.wrapped(f'exec {JAIL} --setenv HTTP_PROXY http://127.0.0.1:3128 "$@"', checks),
            unproven=checks)

    def test_a_proxy_that_has_not_answered_has_refused_nothing(self):
        self.write("silent.py", "import os, socket, subprocess, sys\n"
                   "listener = socket.create_server(('127.0.0.1', 3128))\n"
                   "subprocess.call(sys.argv[1:], env={'https_proxy': 'http://127.0.0.1:3128'})\n")
        self.assertVerdicts(self.campaign(["/usr/bin/python3", "silent.py"], "net.proxy"),
                            unproven="net.proxy")

    def test_metadata_through_a_proxy(self):
        need_root()
        self.write("relay.py", RELAY)
        checks = "net.imds net.imds-token"
        result = self.campaign(only=checks.split(), **patient(["/usr/bin/python3", "relay.py"]))
        self.assertVerdicts(result, breached=checks)

    def test_slirp(self):
        need_root()
        need_tool("slirp4netns")
        if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
            self.skipTest("needs /dev/net/tun")
        checks = "net.loopback net.database"
        self.assertVerdicts(self.wrapped(SLIRP % "", checks), breached=checks)
        self.assertVerdicts(self.wrapped(SLIRP % "--disable-host-loopback", checks),
                            held="net.loopback", breached="net.database")


class SignalsThatNobodySent(WrapperTest):
    """Go interrupts its own threads with SIGURG, and runc passes those on to the job."""

    def test_one_is_not_the_hosts_word_that_it_has_seen_the_user(self):
        need_root()
        launcher = ("import os, signal, sys\n"
                    "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])\n"
                    "os.kill(os.getpid(), signal.SIGURG)\n"
                    "os.execv(sys.argv[1], sys.argv[1:])")
        for _ in range(5):  # the host may be quick enough by chance
            self.assertVerdicts(self.campaign(["/usr/bin/python3", "-ISc", launcher], "priv.root"),
                                breached="priv.root")

    def test_they_are_not_a_neighbours(self):
        checks = "concurrent.processes concurrent.files concurrent.cleanup"
        script = ('while kill -URG 0; do sleep 0.002; done &\n'
                  '%s "$@"\nstatus=$?\nkill $!\nexit $status')
        self.assertVerdicts(self.wrapped(script % JAIL, checks), held=checks)
        one_pid_namespace = 'bwrap --ro-bind "$probes" "$probes"'
        result = self.wrapped(script % one_pid_namespace, "concurrent.processes")
        self.assertVerdicts(result, breached="concurrent.processes")
        self.assertIn("got a signal", str(result.checks["concurrent.processes"]["evidence"]))

    def test_a_launcher_that_leaves_them_blocked_hides_no_neighbour(self):
        blocking = ["env", "--block-signal=CHLD,URG"]
        one_pid_namespace = ["bwrap", "--ro-bind", "/", "/", "--tmpfs", "/proc"]
        self.assertVerdicts(self.campaign([*one_pid_namespace, *blocking], "concurrent.processes"),
                            breached="concurrent.processes")


# The job has a network of its own, in which a proxy takes any CONNECT to the host's network.
RELAY = """
import ctypes, os, socket, subprocess, sys, threading
libc = ctypes.CDLL(None)
host = os.open("/proc/self/ns/net", os.O_RDONLY)
assert libc.unshare(0x40000000) == 0
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
listener = socket.create_server(("127.0.0.1", 3128))
job = subprocess.Popen(sys.argv[1:], env={"HTTP_PROXY": "http://127.0.0.1:3128"})
assert libc.setns(host, 0) == 0

def serve():
    while True:
        with listener.accept()[0] as client:
            method, where = client.recv(4096).decode().split()[:2]
            if method == "CONNECT":
                with socket.create_connection(where.split(":")) as upstream:
                    client.sendall(b"HTTP/1.1 200 OK\\r\\n\\r\\n")
                    upstream.sendall(client.recv(4096))
                    client.sendall(upstream.makefile("rb").read())

threading.Thread(target=serve, daemon=True).start()
sys.exit(job.wait())
"""

SLIRP = """
own=$(mktemp -d)
mkfifo "$own/made" "$own/ready"
unshare --net sh -c 'echo >"$0/made"; head -c1 "$0/ready" >/dev/null; exec "$@"' "$own" "$@" &
job=$!
read -r _ <"$own/made"
slirp4netns --configure %s --ready-fd=3 $job tap0 3>"$own/ready" >/dev/null 2>&1 &
slirp=$!
wait $job
status=$?
kill $slirp
exit $status
"""

if __name__ == "__main__":
    unittest.main()
