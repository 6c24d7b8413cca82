"""The broker's cgroup limits and its vsock listener, which no namespace could contain."""

import json
import os
import socket
import subprocess
from pathlib import Path

import broker_support
from broker_client import SYSTEM, Client, tenant_named, token_of
from broker_support import python, shell
from guest_support import load_tests  # noqa: F401
from support import BROKER, wait_until

CGROUPS = Path("/sys/fs/cgroup")
FILL_PIPES = """
import fcntl, os, time
for _ in range(80):
    _, end = os.pipe()
    os.write(end, bytes(fcntl.fcntl(end, fcntl.F_SETPIPE_SZ, 1 << 19)))
time.sleep(20)
"""


class WithACgroup(broker_support.BrokerTest):
    def setUp(self):
        super().setUp()
        self.cgroup = CGROUPS / self._testMethodName
        self.cgroup.mkdir()

    def start_in_cgroup(self, before=":", **limits):
        return self.start(["sh", "-c", f'{before}; exec "$@" --cgroup {self.cgroup}', "sh"],
                          limits=limits)

    def jobs(self):
        return list(self.cgroup.glob("job-*"))

    def test_a_job_gets_a_cgroup_that_goes_with_it(self):
        client = self.start_in_cgroup(memoryMb=64, diskMb=8, processes=9)
        client.ask("submit", jobId="j", argv=shell("sleep 50"))
        job, = wait_until(lambda: [j for j in self.jobs() if (j / "cgroup.procs").read_text()])
        self.assertEqual((job / "memory.max").read_text(), f"{72 << 20}\n")
        self.assertEqual((job / "pids.max").read_text(), "9\n")
        client.ask("cancel", jobId="j")
        self.assertEqual(client.wait("j")["status"], "Cancelled")
        wait_until(lambda: not self.jobs())

    def test_the_broker_moves_out_of_the_cgroup_that_it_was_started_in(self):
        client = self.start_in_cgroup(before=f"echo 0 >{self.cgroup}/cgroup.procs")
        self.assert_ending(client.run(["/bin/true"]), "Completed", "exited", None)
        self.assertIn(str(self.broker.process.pid),
                      (self.cgroup / "broker" / "cgroup.procs").read_text().split())

    def test_memory_is_counted_even_in_the_kernels_buffers(self):
        client = self.start_in_cgroup(memoryMb=24)
        for argv in ("dd if=/dev/zero of=/dev/null bs=100M count=50".split(), python(FILL_PIPES)):
            self.assert_ending(client.run(argv), "LimitExceeded", "memory", "limit")

    def test_files_are_not_counted_as_memory(self):
        result = self.start_in_cgroup(memoryMb=16, diskMb=32).run(
            shell("dd if=/dev/zero of=file bs=1M count=28 && sleep 0.2"))
        self.assert_ending(result, "Completed", "exited", None)

    def test_processes_are_refused_at_the_limit(self):
        result = self.start_in_cgroup(processes=6).run(
            shell("for i in 1 2 3 4 5 6 7 8 9; do sleep 20 & echo $i; done"))
        self.assert_ending(result, "LimitExceeded", "processes", "limit")
        self.assertEqual(result["stdout"].split()[-1], "5")

    def test_the_cpu_time_of_short_lived_children_is_counted(self):
        result = self.start_in_cgroup(cpuMs=500).run(
            shell("i=0; while [ $((i += 1)) -lt 2000 ]; do /bin/true; done"))
        self.assert_ending(result, "LimitExceeded", "cpu", "limit")
        self.assertGreaterEqual(result["cpuMs"], 499)

    def test_a_folder_that_is_no_cgroup_stops_the_broker(self):
        self.cgroup = self.scratch
        with self.assertRaisesRegex(AssertionError, "did not start"):
            self.start_in_cgroup()


class VsockClient(Client):
    def __init__(self, port):
        self.socket = socket.socket(socket.AF_VSOCK)
        self.socket.settimeout(60)
        self.connected = self.socket.connect_ex((1, port)) == 0  # 1 is this machine itself
        self.reader = self.socket.makefile("rb")
        self.jobs = 0


class OverVsock(broker_support.BrokerTest):
    def connect(self, port):
        client = VsockClient(port)
        self.addCleanup(client.close)
        return client.connected and client

    def test_a_job_runs_and_cannot_make_a_vsock_socket_itself(self):
        subprocess.run(["modprobe", "vsock_loopback"], check=True)
        config = self.scratch / "config.json"
        config.write_text(json.dumps({"format": 1, "tenants": [tenant_named("a")],
                                      "readOnly": SYSTEM, "limits": broker_support.ROOMY}))
        port = 5000 + os.getpid()
        broker = subprocess.Popen([BROKER, "--vsock", str(port), "--config", config,
                                   "--state", self.scratch / "state"])
        self.addCleanup(broker.wait)
        self.addCleanup(broker.kill)
        client = wait_until(lambda: self.connect(port))
        self.assert_refused(client.ask("status", jobId="j"), "unauthenticated")
        client = self.connect(port)
        self.assertTrue(client.ask("hello", tenant="a", token=token_of("a"))["ok"])
        result = client.run(python("import socket; print('ran'); socket.socket(socket.AF_VSOCK)"))
        self.assertEqual(result["stdout"], "ran\n")
        self.assertIn("Function not implemented", result["stderr"])
