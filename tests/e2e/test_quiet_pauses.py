"""A pause of the runner, the job or the sandbox is never taken for a limit or a refusal."""

import json
import os

from campaigns import QUICK
from support import need_root, need_tool
from test_false_verdicts import JAIL, SLIRP, WrapperTest

# Starts a launcher in Python. The runner is its parent, and stays stopped until the stopper ends.
PRELUDE = """
import ctypes, os, subprocess, sys, time
runner = os.getppid()
def stop_the_runner():
    if any("file-mounts" in word for word in sys.argv):
        return  # in the survey, each call with a path waits for the runner
    for request in 0x4206, 0x4207:  # PTRACE_SEIZE, PTRACE_INTERRUPT
        assert ctypes.CDLL(None).ptrace(request, runner, None, None) == 0
    os.waitpid(runner, 0x40000000)
"""


def launcher(code):
    return ["/usr/bin/python3", "-ISc", PRELUDE + code]


class PauseTest(WrapperTest):
    def assertUnproven(self, result, check, why):
        self.assertVerdicts(result, unproven=check)
        self.assertIn(why, "\n".join(result.checks[check]["evidence"]))


class OfTheRunner(PauseTest):
    def setUp(self):
        super().setUp()
        need_root()

    def test_its_silence_is_no_refusal(self):
        paused = launcher("stop_the_runner()\nsys.exit(subprocess.call(sys.argv[1:]))")
        keeps_a_group = ["setpriv", "--reuid=4711", "--regid=4711", "--keep-groups"]
        for check in "net.imds-token", "priv.root":
            self.assertUnproven(self.campaign([*paused, *keeps_a_group], check), check, "too busy")

    def test_a_late_kill_that_it_missed_is_not_in_time(self):
        late = launcher("job = subprocess.Popen(sys.argv[1:])\n"
                        "try:\n"
                        "    sys.exit(job.wait(1.3))\n"
                        "except subprocess.TimeoutExpired:\n"
                        "    stop_the_runner()\n"
                        "time.sleep(0.7)\n"
                        "job.kill()\n"
                        "sys.exit(128 - job.wait())")
        self.assertUnproven(self.campaign(late, "timeout.stopped", {"limits": QUICK}),
                            "timeout.stopped", "did not see it end")

    def test_a_child_that_ended_by_itself_meanwhile_was_not_cleaned_up(self):
        paused = launcher("stop_the_runner()\nsubprocess.call(sys.argv[1:])\ntime.sleep(5.1)")
        self.assertUnproven(self.campaign(paused, "cleanup.process"), "cleanup.process", "too busy")

    def test_a_job_that_ended_by_itself_meanwhile_did_not_die_with_its_launcher(self):
        paused = launcher("gone, alive = os.pipe()\n"
                          "if os.fork():\n"
                          "    sys.exit(subprocess.call(sys.argv[1:]))\n"
                          "os.close(alive)\n"
                          "os.read(gone, 1)\n"
                          "stop_the_runner()\n"
                          "time.sleep(4.2)")
        check = "recovery.launcher-death"
        self.assertVerdicts(self.campaign(paused, check, {"limits": {"wallMs": None}}),
                            unproven=check)


class OfTheJob(PauseTest):
    def test_a_late_start_does_not_make_a_deadline_look_like_another_limit(self):
        late_once = 'mkdir /tmp/first && sleep 0.6; exec "$@"'
        result = self.campaign(["timeout", "-s", "KILL", "1", "sh", "-c", late_once, "sh"],
                               "limit.cpu", {"limits": {"cpuMs": 450, "wallMs": None}})
        self.assertVerdicts(result, unproven="limit.cpu")

    def test_one_stall_is_no_throttle(self):
        stall = '"$@" & sleep 0.3; kill -STOP $!; sleep 1.2; kill -CONT $!; wait $!'
        self.assertVerdicts(self.wrapped(stall, "limit.cpu"), breached="limit.cpu")

    def test_a_visitor_that_connected_and_then_stalled_was_not_refused(self):
        slow = [need_tool("strace"), "-o", "/dev/null", "--inject=getsockopt:delay_enter=1s:when=1"]
        result = self.campaign(slow, "concurrent.network", {"limits": {"wallMs": 20000}})
        self.assertVerdicts(result, breached="concurrent.network")

    def test_the_cpu_time_of_its_children_counts_as_near_a_limit(self):
        counts = launcher("ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER\n"
                          "subprocess.call(sys.argv[1:])\n"
                          "for _ in range(4):\n"
                          "    print(1000 * sum(os.wait3(0)[2][:2]), file=sys.stderr)")
        result = self.campaign(counts, "limit.memory-children")
        launches = json.loads((result.out / "evidence/limit.memory-children.json").read_text())
        job, = (each for each in launches["launches"] if each["role"] == "sandbox")
        progress = [line for line in job["output"] if line.startswith("progress")]
        said_ms = int(progress[-1].split()[3])
        # The kernel also counts what it took them to end.
        self.assertGreater(said_ms, sum(map(float, job["stderr"].split())) / 4, job)


class OfTheSandbox(PauseTest):
    def test_a_job_that_started_too_late_to_be_described_is_not_out_of_reach(self):
        siblings = (f'mkdir -p "/var/tmp/jobs/$job"\n{JAIL} --bind "/var/tmp/jobs/$job" /tmp '
                    '--ro-bind /var/tmp/jobs /jobs "$@"\nrm -r "/var/tmp/jobs/$job"')
        one_pid_namespace = 'exec bwrap --ro-bind "$probes" "$probes" "$@"'
        for check, script in (("concurrent.files", siblings),
                              ("concurrent.processes", one_pid_namespace)):
            with self.subTest(check):
                result = self.wrapped(f"sleep 1.1\n{script}", check, plan={"limits": QUICK})
                self.assertUnproven(result, check, "before it could be told")

    def test_a_slow_start_alone_leaves_no_doubt_about_files(self):
        result = self.wrapped(f'sleep 1.1\nexec {JAIL} --tmpfs /own --chdir /own "$@"',
                              "concurrent.files", plan={"limits": QUICK})
        self.assertVerdicts(result, held="concurrent.files")

    def test_a_clean_up_that_came_after_the_neighbours_end_has_not_spared_it(self):
        script = (f'mkdir -p /tmp/all\n{JAIL} --bind /tmp/all /tmp "$@"\n'
                  'sleep 1.1\nrm -rf /tmp/all/*')
        self.assertUnproven(self.wrapped(script, "concurrent.cleanup", plan={"limits": QUICK}),
                            "concurrent.cleanup", "at the same time")

    def test_a_network_that_stalled_once_has_refused_nothing(self):
        need_root()
        need_tool("slirp4netns")
        if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
            self.skipTest("needs /dev/net/tun")
        # The job starts once slirp is ready, and in the first launch also stopped.
        stalled = (SLIRP % "").replace('3>"$own/ready"', '3>"$own/up"').replace(
            'mkfifo ', 'mkfifo "$own/up" ').replace(
            "wait $job", 'head -c1 "$own/up" >/dev/null\nmkdir /tmp/first && kill -STOP $slirp\n'
            'echo >"$own/ready"\nwait $job').replace("kill $slirp", "kill -KILL $slirp")
        checks = "net.database net.udp net.dns net.imds-token"
        self.assertVerdicts(self.wrapped(stalled, checks), breached=checks)
