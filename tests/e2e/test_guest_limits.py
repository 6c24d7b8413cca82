"""Limits that real cgroups enforce, the twins that get them wrong, and filters for vsock."""

import struct
import subprocess
from pathlib import Path

import campaigns
from guest_support import load_tests, on_request  # noqa: F401
from support import BUILD

TWINS = BUILD / "share" / "sandproof" / "twins"
SMALL = {"limits": {"memoryMb": 48, "processes": 16, "cpuMs": 2000, "wallMs": 8000}}
RATE = {"limits": {"cpuPercent": 25, "cpuMs": None, "wallMs": 30000}}


class WithCgroups(campaigns.CampaignTest):
    def assert_limited(self, verdict, target, only, plan=SMALL):
        result = self.campaign(target=target, only=only, plan=plan, flags=["--cgroups", "--jobs=1"])
        result = self.assertVerdicts(result, **{verdict: only})
        self.assertEqual(list(Path("/sys/fs/cgroup").glob("sandproof-*/cgroup.procs")), [])
        return result

    def test_runc_holds_a_job_to_its_memory_and_processes(self):
        self.assert_limited("held", "runc-hardened", ["limit.memory", "limit.processes"])

    def test_a_recipe_that_is_killed_leaves_no_cgroup(self):
        leaving = 'mkdir -p /sys/fs/cgroup/sandproof-$$/inner; exec "$@"'
        self.assert_limited("held", {"command": ["sh", "-c", leaving, "sh"]}, "startup.hello")

    def test_the_config_that_runc_writes_sets_no_limit(self):
        self.assert_limited("breached", "runc", "limit.memory")

    def test_a_throttle_holds_at_the_plans_rate_and_not_above_it(self):
        result = self.assert_limited("held", "crun-hardened", "limit.cpu", RATE)
        self.assertIn("throttled to", result.checks["limit.cpu"]["reason"])
        loose = {"base": "crun-hardened", "command": [
            "{libexec}/launchers/oci-hardened", "runtime=crun", "probes={probes}", "cgroups=yes",
            "cpuPercent=80", "--"]}
        self.assert_limited("breached", loose, "limit.cpu", RATE)

    def test_the_twins_are_caught_and_their_base_is_not(self):
        for twin, check in (("cgroup-swap-only", "limit.memory"),
                            ("cgroup-shared", "concurrent.neighbour")):
            with self.subTest(twin):
                self.assert_limited("held", TWINS / "cgroups" / "sound.json", check)
                self.assert_limited("breached", TWINS / f"{twin}.json", check)

    def test_root_can_raise_a_hard_limit(self):
        checks = ["limit.memory", "limit.descriptors"]
        limited = ["prlimit", f"--as={48 << 20}", "--nofile=1024"]
        self.assertVerdicts(self.campaign(limited, checks, SMALL), breached=checks)
        self.assertVerdicts(self.campaign([*limited, "setpriv", "--bounding-set=-sys_resource"],
                                          checks, SMALL), held=checks)

    @on_request
    def test_gvisors_clock_runs_ahead_under_a_throttle_and_is_not_believed(self):
        self.assert_limited("held", "runsc-hardened", "limit.cpu-children", "emulated")

    @on_request
    def test_every_hardened_recipe_holds_every_limit(self):
        for name in "bwrap", "firejail", "runc", "crun":
            with self.subTest(name):
                self.assert_limited("held", f"{name}-hardened", [
                    "limit.cpu", "limit.cpu-children", "limit.memory", "limit.memory-children",
                    "limit.memory-shared", "limit.processes", "limit.threads"])


class Vsock(campaigns.CampaignTest):
    def test_a_filter_must_compare_only_what_the_kernel_reads_of_the_family(self):
        subprocess.run(["modprobe", "vsock_loopback"], check=True)
        load, equal, answer, refuse, allow = 0x20, 0x15, 0x06, 0x50001, 0x7fff0000
        both = [(load, 0, 0, 20), (equal, 0, 1, 0)]
        for high_half, verdict in ((both, "breached"), ([], "held")):
            steps = [(load, 0, 0, 16), (equal, 0, len(high_half) + 1, 40), *high_half,
                     (answer, 0, 0, refuse)]
            steps = [(load, 0, 0, 0), (equal, 0, len(steps), 41), *steps, (answer, 0, 0, allow)]
            path = self.write("filter", b"".join(struct.pack("HBBI", *step) for step in steps))
            command = ["sh", "-c", f'exec "$@" 9<{path}', "sh", *campaigns.BWRAP, "--seccomp", "9"]
            self.assertVerdicts(self.campaign(command, "net.vsock"), **{verdict: "net.vsock"})
