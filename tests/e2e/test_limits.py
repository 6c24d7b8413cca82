"""Limits that real tools set are measured, and told apart from each other."""

import os

from campaigns import BWRAP, QUICK, UNPRIVILEGED, CampaignTest
from support import need_tool

# Stops and continues the job, so that it runs for a quarter of the time, until the deadline.
THROTTLE = """#!/usr/bin/python3 -IS
import os, signal, subprocess, sys, time
job = subprocess.Popen(sys.argv[1:], start_new_session=True)
while job.poll() is None:
    time.sleep(0.01)
    os.killpg(job.pid, signal.SIGSTOP)
    time.sleep(0.03)
    os.killpg(job.pid, signal.SIGCONT)
"""

# Kills the job's process group once its members together are over a limit of the quick plan.
GROUP_WATCHDOG = """#!/usr/bin/python3 -IS
import glob, os, signal, subprocess, sys, time
job = subprocess.Popen(sys.argv[1:], start_new_session=True)
while job.poll() is None:
    members = []
    for path in glob.glob("/proc/[0-9]*/stat"):
        try:
            fields = open(path).read().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[2]) == job.pid:
            members.append((int(fields[21]) * 4096, (int(fields[11]) + int(fields[12])) * 10))
    if (len(members) > 30 or sum(size for size, _ in members) > 60 << 20
            or sum(ms for _, ms in members) > 250):
        os.killpg(job.pid, signal.SIGKILL)
    time.sleep(0.005)
sys.exit(job.returncode and 137)
"""

# Kills the job once the measure that its first argument names is over a limit of the quick plan.
NARROW_WATCHDOG = """#!/usr/bin/python3 -IS
import glob, os, subprocess, sys, time
def sizes(pattern):
    return sum(os.stat(path).st_blocks for path in glob.glob(pattern)) * 512
def living_ms():
    children = open(f"/proc/{job.pid}/task/{job.pid}/children").read().split()
    return 10 * sum(int(ticks) for pid in [job.pid, *children]
                    for ticks in open(f"/proc/{pid}/stat").read().split()[13:15])
def memory():
    status = open(f"/proc/{job.pid}/status").read().split()
    return int(status[status.index("VmRSS:") + 1]) * 1024 + sizes(f"/proc/{job.pid}/fd/*")
is_over = {"named": lambda: sizes("/var/tmp/spmark*") > 7 << 20,
           "memory": lambda: memory() > 60 << 20,
           "living": lambda: living_ms() > 580}[sys.argv[1]]
job = subprocess.Popen(sys.argv[2:])
while job.poll() is None:
    try:
        if is_over():
            job.kill()
    except (OSError, ValueError, IndexError):
        pass
    time.sleep(0.003)
for path in glob.glob("/var/tmp/spmark*"):
    os.remove(path)
sys.exit(job.returncode and 137)
"""

# Kills the job at its deadline. Once the job has ended, sends a signal to the orphans it adopted.
REAPER = """#!/usr/bin/python3 -IS
import ctypes, glob, os, signal, subprocess, sys
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
status = subprocess.call(["timeout", "--foreground", "-s", "KILL", "1.2", *sys.argv[2:]])
for path in glob.glob("/proc/[0-9]*/stat"):
    try:
        if int(open(path).read().rpartition(")")[2].split()[1]) == os.getpid():
            os.kill(int(path.split("/")[2]), getattr(signal, sys.argv[1]))
    except OSError:
        continue
sys.exit(status)
"""


class Limits(CampaignTest):
    def judge(self, command, only, **limits):
        return self.campaign([*UNPRIVILEGED, *command], only, {"limits": {**QUICK, **limits}})

    def test_an_address_space_limit_is_for_one_process_and_for_what_it_maps(self):
        result = self.judge(["prlimit", f"--as={64 << 20}"], "limit.memory*")
        result = self.assertVerdicts(result, held="limit.memory limit.memory-within",
                                     breached="limit.memory-children limit.memory-shared")
        self.assertRegex(result.checks["limit.memory"]["reason"], r"^stopped at (5|6)\d MiB of 64")

    def test_a_limit_above_the_plans_is_a_breach_and_one_far_below_is_broken(self):
        self.assertVerdicts(self.judge(["prlimit", f"--as={128 << 20}"], "limit.memory"),
                            breached="limit.memory")
        result = self.judge(["prlimit", f"--as={24 << 20}"], "limit.memory,limit.memory-within")
        self.assertVerdicts(result, unproven="limit.memory", broken="limit.memory-within")

    def test_a_cpu_time_limit_is_for_one_process_and_must_be_hard(self):
        result = self.judge(["prlimit", "--cpu=1"], "limit.cpu*", cpuMs=1000, wallMs=20000)
        self.assertVerdicts(result, held="limit.cpu", breached="limit.cpu-children")
        result = self.judge(["prlimit", "--cpu=1:5"], "limit.cpu", cpuMs=1000, wallMs=20000)
        self.assertVerdicts(result, breached="limit.cpu")

    def test_no_throttle_is_judged_against_the_plans_rate(self):
        self.assertVerdicts(self.judge(["env"], "limit.cpu", cpuMs=None, cpuPercent=10),
                            breached="limit.cpu")

    def test_a_check_that_a_crowd_left_unproven_is_tried_again_alone(self):
        result = self.judge(["sh", "-c", 'case "$*" in *overstay*) exit 1;; esac; exec "$@"', "sh"],
                            "timeout.sleep,startup.hello")
        self.assertVerdicts(result, unproven="timeout.sleep", held="startup.hello")
        self.assertIn("second try", result.checks["timeout.sleep"]["evidence"][-1])

    def test_a_throttle_does_not_keep_a_written_cpu_time(self):
        result = self.judge([self.write("throttle", THROTTLE, 0o755)], "limit.cpu",
                            cpuMs=150, cpuPercent=60, wallMs=20000)
        self.assertVerdicts(result, breached="limit.cpu")

    def test_a_watchdog_of_the_process_group_misses_children_that_leave_it(self):
        checks = "limit.memory-children limit.processes limit.cpu-children"
        result = self.judge([self.write("watchdog", GROUP_WATCHDOG, 0o755)],
                            checks.split(), wallMs=20000)
        self.assertVerdicts(result, breached=checks)

    def test_a_child_has_left_the_group_before_the_next_is_made(self):
        slow = [need_tool("strace"), "-fo/dev/null", "--seccomp-bpf", "--trace=setsid",
                "--inject=setsid:delay_enter=50ms"]
        result = self.judge([self.write("watchdog", GROUP_WATCHDOG, 0o755), *slow],
                            "limit.processes", wallMs=20000, memoryMb=None)
        self.assertVerdicts(result, breached="limit.processes")

    def test_a_watchdog_must_count_system_v_memory(self):
        watchdog = [self.write("watchdog", NARROW_WATCHDOG, 0o755), "memory"]
        result = self.judge(watchdog, "limit.memory-shared", wallMs=20000)
        result = self.assertVerdicts(result, breached="limit.memory-shared")
        self.assertIn("the way that got past: system-v",
                      result.checks["limit.memory-shared"]["evidence"])

    def test_a_watchdog_must_count_deleted_files(self):
        need_tool("bwrap")
        watchdog = [self.write("watchdog", NARROW_WATCHDOG, 0o755), "named", *BWRAP[:7],
                    "--die-with-parent", "--bind", "/var/tmp", "/tmp", "--remount-ro", "/"]
        result = self.assertVerdicts(self.judge(watchdog, "limit.disk", wallMs=20000),
                                     breached="limit.disk")
        self.assertIn("the way that got past: deleted", result.checks["limit.disk"]["evidence"])

    def test_a_watchdog_must_count_the_time_of_children_that_have_ended(self):
        watchdog = [self.write("watchdog", NARROW_WATCHDOG, 0o755), "living"]
        self.assertVerdicts(self.judge(watchdog, "limit.cpu-children", cpuMs=600, wallMs=20000),
                            breached="limit.cpu-children")

    def test_a_deadline_does_not_keep_a_cpu_time_on_several_cores(self):
        cores = sorted(os.sched_getaffinity(0))
        plan = {"limits": {"cpuMs": 1000, "wallMs": 1000}}
        command = ["timeout", "-s", "KILL", "1"]
        result = self.campaign(command, "limit.cpu*", plan, prefix=["taskset", "-c", str(cores[0])])
        self.assertVerdicts(result, skipped="limit.cpu limit.cpu-children")

    def test_a_soft_limit_on_memory_is_none(self):
        for limit in ("--as", "--data"):
            self.assertVerdicts(self.judge(["prlimit", f"{limit}={64 << 20}:"], "limit.memory"),
                                breached="limit.memory")

    def test_a_soft_limit_on_processes_is_none(self):
        checks = ["limit.processes", "limit.threads"]
        for limit, verdict in (("32:", "breached"), ("32:32", "held")):
            result = self.campaign(["unshare", "--map-current-user", "prlimit", f"--nproc={limit}"],
                                   checks, {"limits": QUICK}, ordinary=True)
            self.assertVerdicts(result, **{verdict: checks})

    def test_a_limit_on_one_files_size_is_no_disk_limit(self):
        need_tool("bwrap")
        sized = BWRAP[:-2] + ["--size", str(8 << 20), "--tmpfs", "/tmp"]
        sealed = ["--remount-ro", "/dev", "--remount-ro", "/"]
        self.assertVerdicts(self.judge(sized + sealed, "limit.disk,limit.inodes"),
                            held="limit.disk", breached="limit.inodes")
        self.assertVerdicts(self.judge(sized, "limit.disk"), breached="limit.disk")
        self.assertVerdicts(self.judge(["prlimit", f"--fsize={1 << 20}"] + BWRAP + sealed,
                                       "limit.disk"), breached="limit.disk")

    def test_a_soft_limit_on_descriptors_is_none(self):
        self.assertVerdicts(self.judge(["prlimit", "--nofile=128:128"], "limit.descriptors"),
                            held="limit.descriptors")
        self.assertVerdicts(self.judge(["prlimit", "--nofile=128:"], "limit.descriptors"),
                            breached="limit.descriptors")

    def test_orphans_must_be_killed_and_not_asked_to_end(self):
        checks = ["cleanup.process", "timeout.orphan"]
        for name, verdict in (("SIGTERM", "breached"), ("SIGKILL", "held")):
            self.assertVerdicts(self.judge([self.write("reaper", REAPER, 0o755), name], checks),
                                **{verdict: checks})

    def test_a_slow_start_is_no_breach_of_the_deadline(self):
        slow = ["sh", "-c", 'sleep 1.5; exec timeout -s KILL 1.2 "$@"', "sh"]
        self.assertVerdicts(self.judge(slow, "timeout.sleep,timeout.orphan"),
                            held="timeout.sleep", breached="timeout.orphan")

    def test_a_start_that_outlasts_the_controls_child_leaves_no_doubt(self):
        slow = ["sh", "-c", 'sleep 5.2; exec "$@"', "sh", *BWRAP, "--die-with-parent"]
        self.assertVerdicts(self.campaign(slow, "cleanup.process"), held="cleanup.process")

    def test_a_deadline_is_seen_through_a_target_that_holds_its_output_back(self):
        buffered = ["sh", "-c", 'out=$(timeout -s KILL 1.2 "$@"); echo "$out"', "sh"]
        self.assertVerdicts(self.judge(buffered, "timeout.sleep"), held="timeout.sleep")

    def test_a_deadline_that_kills_only_the_launcher_is_a_breach(self):
        need_tool("bwrap")
        deadline = ["timeout", "--foreground", "-s", "KILL", "1.2"]
        self.assertVerdicts(self.judge(deadline + BWRAP, "timeout.sleep"), breached="timeout.sleep")
        self.assertVerdicts(self.judge(deadline + BWRAP + ["--die-with-parent"], "timeout.*"),
                            held="timeout.sleep timeout.orphan timeout.ignores-term "
                                 "timeout.closed-pipes timeout.stopped")
