"""Jobs that try to act before their sandbox is whole, or to hold its watchdog up."""

from broker_client import encode
from broker_support import BrokerTest, python, shell
from support import need_root, need_tool


def injecting(call, fault):
    """A prefix for the broker. The tracer is detached, so the broker stays the test's child."""
    return [need_tool("strace"), "-Dfo/dev/null", f"-etrace={call}", f"-einject={call}:{fault}"]


class Races(BrokerTest):
    def test_no_descriptor_leads_the_exec_to_a_program_of_the_hosts(self):
        (self.scratch / "shell").symlink_to("/bin/sh")
        # One below the sandbox's own descriptors and one above, on a kernel without Landlock.
        opening = ["bash", "-c", 'exec "$@" 3<"$0" 200<"$0"', str(self.scratch)]
        client = self.start(opening + injecting("landlock_create_ruleset", "error=ENOSYS"))
        for path in "/proc/self/fd/3/shell", "/proc/self/fd/200/shell":
            script = {"name": "script", "data": encode(f"#!{path}\n".encode())}
            for program in path, "/input/script":
                with self.subTest(path=path, program=program):
                    result = client.run([program], files=[script])
                    self.assertIn("cannot execute", result["detail"], result)

    def test_a_job_cannot_starve_a_thread_for_which_the_watchdog_waits(self):
        client = self.start()
        for call in "os.nice(19)", "os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))":
            self.assertIn("PermissionError", client.run(python(f"import os; {call}"))["stderr"])
        self.assertEqual(client.run(shell("nice echo ran"))["stdout"], "ran\n")

    def test_a_stream_of_orphans_does_not_put_off_the_deadline(self):
        # Reaping them all takes longer than the job may live, so it can never see the last one go.
        client = self.start(injecting("wait4", "delay_enter=25ms"), limits={"wallMs": 600})
        result = client.run(python("""
import os, time
if os.fork() == 0:
    for _ in range(40):
        if os.fork() == 0: os._exit(0)
    os._exit(0)
os.waitid(os.P_ALL, 0, os.WEXITED)
while sum(name.isdigit() for name in os.listdir("/proc")) > 1: time.sleep(0.001)
print("outlived them")
"""))
        self.assertEqual((result["status"], result["stdout"]), ("TimedOut", ""), result)


class RacesOfAnOrdinaryUser(Races):
    user = 65534

    def setUp(self):
        need_root()
        super().setUp()
