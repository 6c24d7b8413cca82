"""What a job can see, do and use. Every job here bounds itself, whatever the sandbox does."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from broker_client import SYSTEM, encode
from broker_support import BrokerTest, python, shell, unique_seconds
from support import need_root, need_tool, processes_with, wait_until

MIB = "import ctypes, mmap, os, threading, time\nMIB = 1 << 20\nlibc = ctypes.CDLL(None)\n"
RAMPS = {
    "one allocation": "x = b'a' * (160 * MIB)",
    "children": """
for _ in range(5):
    if os.fork() == 0:
        x = b'a' * (30 * MIB)
        break
""",
    "shared mapping": """
m = mmap.mmap(-1, 160 * MIB)
for _ in range(160): m.write(b'a' * MIB)
""",
    "unmapped memory files": """
for _ in range(160): os.write(os.memfd_create('m'), b'a' * MIB)
""",
    "detached System V segments": """
libc.shmat.restype = ctypes.c_void_p
for _ in range(160):
    at = libc.shmat(libc.shmget(0, MIB, 0o600), None, 0)
    ctypes.memset(at, 1, MIB)
    libc.shmdt(ctypes.c_void_p(at))
""",
    "System V semaphores": """
for _ in range(80): libc.semget(0, 32000, 0o600)
""",
    "a thread that outlives the first": """
threading.Thread(target=lambda: (time.sleep(0.1), b'a' * (160 * MIB), time.sleep(20))).start()
libc.pthread_exit(None)
""",
}


class Sandbox(BrokerTest):
    def test_input_goes_in_and_only_plain_files_come_out(self):
        result = self.start().run(
            shell("cat /dev/stdin /input/a; pwd >/dev/stderr; cd /output; echo x >kept;"
                  "ln -s /usr/bin/env link; mkfifo fifo; chmod 0 kept .; true"),
            stdin=encode(b"in "), files=[{"name": "a", "data": encode(b"file")}])
        self.assert_ending(result, "Completed", "exited", None)
        self.assertEqual(result["stdout"], "in file")
        self.assertIn("/tmp\n", result["stderr"])
        self.assertEqual(result["files"], [{"name": "kept", "data": encode(b"x\n")}])
        self.assertTrue(result["filesCut"])

    def test_files_that_could_not_be_collected_are_marked_as_cut(self):
        client = self.start()
        broker = self.broker.process.pid
        launcher = int(Path(f"/proc/{broker}/task/{broker}/children").read_text())
        subprocess.run([need_tool("prlimit"), f"--pid={launcher}", "--fsize=5000"], check=True,
                       user=self.user, group=self.user)
        result = client.run(shell("head -c 4000 /dev/zero | tee /output/a >/output/b"))
        self.assertEqual((result["status"], len(result["files"]), result["filesCut"]),
                         ("Completed", 1, True))

    def test_a_job_inherits_and_sees_nothing_of_the_broker(self):
        with open(os.devnull) as extra:
            client = self.start(popen={"pass_fds": [extra.fileno()], "env": {"API_KEY": "k"}})
        self.assertEqual(client.run(["env"])["stdout"], "")
        self.assertEqual(client.run(["ls", "/proc/self/fd"])["stdout"].split(), list("0123"))
        self.assertEqual(client.run(["ls", "/proc"])["stdout"].split(),
                         ["2", "self", "thread-self"])
        self.assertEqual(set(client.run(["ls", "/"])["stdout"].split()),
                         {"dev", "input", "output", "proc", "run", "tmp"} | {f[1:] for f in SYSTEM})
        self.assertEqual(client.run(["uname", "-n"])["stdout"], "sandbox\n")

    def test_a_job_has_no_privilege(self):
        result = self.start().run(python("""
import ctypes, errno, os, resource, socket
libc = ctypes.CDLL(None, use_errno=True)
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
assert [int(status["Cap" + name], 16) for name in ("Prm", "Eff", "Bnd", "Amb")] == [0] * 4
assert int(status["NoNewPrivs"]) and os.getuid() and os.getsid(0) == os.getpid()
for call in (lambda: libc.unshare(0x10000000), lambda: libc.mount(0, 0, 0, 0, 0),
             lambda: libc.syscall(425, 0, 0), lambda: libc.syscall(435, 0, 0),
             lambda: libc.socket(socket.AF_PACKET, -1, 0), lambda: libc.prlimit(1, 7, 0, 0)):
    assert call() == -1 and ctypes.get_errno() == errno.ENOSYS
assert resource.getrlimit(resource.RLIMIT_NOFILE) == (1024, 1024)
"""))
        self.assertEqual((result["exitCode"], result["stderr"]), (0, ""))

    def test_only_its_own_places_are_writable_and_they_are_fresh(self):
        shared = self.scratch / "shared"
        shared.mkdir()
        shared.chmod(0o777)
        client = self.start(readOnly=SYSTEM + [str(shared)])
        script = shell(f"for d in / /input /run /dev {shared} /tmp /output /dev/shm; do "
                       "mkdir $d/marker && echo $d; done")
        for _ in range(2):
            self.assertEqual(client.run(script)["stdout"].split(), ["/tmp", "/output", "/dev/shm"])

    def test_the_hosts_loopback_is_out_of_reach(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            result = self.start().run(
                python(f"import socket; socket.create_connection({server.getsockname()})"))
        self.assertIn("ConnectionRefusedError", result["stderr"])

    def test_memory_of_every_kind_is_counted(self):
        client = self.start(limits={"memoryMb": 64})
        for name, ramp in RAMPS.items():
            with self.subTest(name):
                result = client.run(python(MIB + ramp + "\ntime.sleep(20)"))
                self.assert_ending(result, "LimitExceeded", "memory", "limit")
                self.assertGreater(result["peakMemoryKb"], 64 << 10)

    def test_a_job_cannot_stall_its_watchdog_with_mappings(self):
        result = self.start(limits={"memoryMb": 64}).run(python(MIB + """
maps = [mmap.mmap(-1, 1) for _ in range(15000)]
os.fork(), os.fork()
time.sleep(20)
"""))
        self.assert_ending(result, "LimitExceeded", "memory", "limit")

    def test_processes_that_end_while_they_are_measured_do_no_harm(self):
        # So near its limit, the job is measured all the time.
        result = self.start(limits={"memoryMb": 24}).run(python(MIB + """
maps = [mmap.mmap(-1, 1) for _ in range(20)]
x = b'a' * (10 * MIB)
for _ in range(100):
    if os.fork() == 0:
        threading.Thread(target=os._exit, args=(0,)).start()
        libc.pthread_exit(None)
    os.wait()
"""))
        self.assert_ending(result, "Completed", "exited", None)

    def test_files_and_pages_shared_by_fork_are_not_counted_as_more_memory(self):
        result = self.start(limits={"memoryMb": 64}).run(python(MIB + """
with open("file", "w+b") as file:
    for _ in range(60): file.write(b'a' * MIB)
    mapped = mmap.mmap(file.fileno(), 0)
mapped.find(b'b')
x = b'a' * (36 * MIB)
assert open(f"/proc/self/fd/{os.memfd_create('m')}", "w").write("m")
os.fork(), os.fork()
time.sleep(0.3)
"""))
        self.assert_ending(result, "Completed", "exited", None)
        self.assertGreater(result["peakMemoryKb"], 36 << 10)

    def test_cpu_time_is_counted_whoever_reaps_the_children(self):
        client = self.start(limits={"cpuMs": 300})
        for name, before, after in (("reaped", "", "os.wait()"),
                                    ("forgotten", "signal.signal(signal.SIGCHLD, "
                                     "signal.SIG_IGN)", "os.read(r, 1)")):
            with self.subTest(name):
                result = client.run(python(f"""
import os, signal, time
{before}
r, w = os.pipe()
for _ in range(20):
    if os.fork() == 0:
        while time.process_time() < 0.1: pass
        os._exit(os.write(w, b"x"))
    {after}
"""))
                self.assert_ending(result, "LimitExceeded", "cpu", "limit")

    def test_processes_disk_and_files_are_refused_at_the_limit(self):
        client = self.start(limits={"processes": 8, "diskMb": 2, "files": 10})
        for reason, most, attempt in (
                ("processes", 7, "os.fork() or time.sleep(20) or os._exit(0)"),
                ("disk", 2, "open(f'/dev/shm/{i}' if i % 2 else str(i), 'wb').write(bytes(MIB))"),
                ("disk", 10, "open(f'/output/{i}', 'w')")):
            with self.subTest(attempt):
                result = client.run(python(f"{MIB}for i in range(30): {attempt}; print(i + 1)"))
                self.assert_ending(result, "LimitExceeded", reason, "limit")
                self.assertEqual(result["stdout"].split()[-1], str(most))

    def test_a_flood_is_cut_and_marked(self):
        result = self.start().run(["head", "-c", "9000000", "/dev/zero"], limits={"outputKb": 2})
        self.assertEqual((len(result["stdout"]), result["stdoutCut"], result["stderrCut"]),
                         (2048, True, False))

    def test_the_deadline_ends_every_process_and_keeps_the_output(self):
        seconds = unique_seconds()
        result = self.start().run(
            shell(f"echo before; trap '' TERM; setsid sleep {seconds} & kill -STOP $$"),
            limits={"wallMs": 1500})
        self.assert_ending(result, "TimedOut", "timeout", "limit")
        self.assertEqual(result["stdout"], "before\n")
        self.assertGreaterEqual(result["durationMs"], 1500)
        self.assertEqual(processes_with(seconds), [])

    def test_endings_are_told_apart(self):
        client = self.start()
        result = client.run(shell("exit 3"))
        self.assert_ending(result, "Failed", "exited", "application")
        self.assertEqual((result["exitCode"], result["signal"]), (3, None))
        result = client.run(shell("kill -SEGV $$"))
        self.assert_ending(result, "Failed", "crash", "application")
        self.assertEqual((result["exitCode"], result["signal"]), (139, 11))
        self.assert_ending(client.run(["/missing"]), "Failed", "input", "validation")

        seconds = unique_seconds()
        client.ask("submit", jobId="victim", argv=["sleep", seconds])
        os.kill(wait_until(lambda: processes_with(seconds))[0], signal.SIGKILL)
        self.assert_ending(client.wait("victim"), "Failed", "killed", "infrastructure")

    def test_a_job_does_not_run_if_a_step_fails(self):
        late = self.scratch / "late"
        client = self.start(readOnly=SYSTEM + [str(late)], popen={"stderr": subprocess.DEVNULL})
        result = client.run(["echo", "ran"], jobId="j")
        self.assert_ending(result, "Failed", "startup", "infrastructure")
        self.assertEqual(result["stdout"], "")
        self.assertIn(f"mount-folders: {late}: No such file", result["detail"])
        late.mkdir()
        self.assertEqual(client.ask("retry", jobId="j")["record"]["attempt"], 2)
        self.assertEqual(client.wait("j")["stdout"], "ran\n")

    def test_jobs_die_with_the_broker_and_are_then_lost(self):
        seconds = unique_seconds()
        self.start().ask("submit", jobId="j", argv=["sleep", seconds])
        wait_until(lambda: processes_with(seconds))
        self.broker.kill()
        wait_until(lambda: not processes_with(seconds), 30)  # before it would end by itself
        self.broker.start()
        self.assert_ending(self.broker.connect().wait("j"), "Lost", "lost", "infrastructure")


class SandboxOfAnOrdinaryUser(Sandbox):
    user = 65534

    def setUp(self):
        need_root()
        super().setUp()

    def test_a_job_that_cannot_be_measured_is_stopped(self):
        # The kernel hides the mappings of a program that its user may not read.
        program = shutil.copy("/bin/sleep", self.scratch)
        os.chmod(program, 0o711)
        result = self.start(readOnly=SYSTEM + [program]).run([program, "20"])
        self.assert_ending(result, "Failed", "killed", "infrastructure")
        self.assertIn("cannot measure the job", result["detail"])


class SandboxOfRoot(BrokerTest):
    def setUp(self):
        need_root()
        super().setUp()

    def test_each_job_is_another_user_with_no_other_group(self):
        client = self.start(popen={"extra_groups": [4]})
        first, second = (int(client.run(["id", "-G"])["stdout"]) for _ in range(2))
        self.assertNotEqual(first, second)
        self.assertGreater(first, 65535)

    def test_a_root_that_could_not_stop_or_measure_its_jobs_does_not_start(self):
        self.start()
        self.broker.kill()
        for name in ("kill", "sys_ptrace", "dac_override"):
            ended = subprocess.run(
                [need_tool("setpriv"), f"--bounding-set=-{name}", *self.broker.command],
                capture_output=True, text=True, timeout=20)
            self.assertEqual(ended.returncode, 1)
            self.assertIn(f"CAP_{name.upper()}", ended.stderr)

    def test_shared_pages_are_counted_when_nobody_maps_them(self):
        result = self.start(limits={"memoryMb": 64}).run(python(MIB + """
m = mmap.mmap(-1, 160 * MIB)
for _ in range(160): m.write(b'a' * MIB), m.madvise(mmap.MADV_DONTNEED)
time.sleep(20)
"""))
        self.assert_ending(result, "LimitExceeded", "memory", "limit")
