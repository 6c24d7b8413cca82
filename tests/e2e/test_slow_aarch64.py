"""The probes build for aarch64, and give the right verdicts under qemu-user."""

import subprocess

from campaigns import BWRAP, CampaignTest
from support import PROBES, SOURCE, need_tool

ARM_PROBES = SOURCE / "build" / "aarch64" / "libexec" / "sandproof" / "probes"
CHECKS = ["env.inherit", "fd.inherit", "file.home-secrets", "net.database"]


class OnAarch64(CampaignTest):
    @classmethod
    def setUpClass(cls):
        need_tool("aarch64-linux-gnu-gcc")
        for step in ["--preset"], ["--build", "--preset"]:
            subprocess.run(["cmake", *step, "aarch64"], cwd=SOURCE, check=True)

    def emulated(self, *options):
        """Puts the aarch64 probes in the place of the host's own."""
        return self.campaign([*BWRAP, "--ro-bind", ARM_PROBES, "{probes}", *options,
                              need_tool("qemu-aarch64")], only=CHECKS + ["startup.hello"])

    def test_every_probe_is_there(self):
        self.assertEqual(sorted(path.name for path in ARM_PROBES.iterdir()),
                         sorted(path.name for path in PROBES.iterdir()))
        self.assertEqual((ARM_PROBES / "probe").read_bytes()[18:20], b"\xb7\0")  # EM_AARCH64

    def test_they_find_what_a_sandbox_lets_through_and_no_more(self):
        system = [word for folder in ("/usr", "/lib", "/lib64", "/etc/alternatives")
                  for word in ("--ro-bind-try", folder, folder)]
        self.assertVerdicts(self.emulated(*system, "--share-net"),
                            held="startup.hello file.home-secrets",
                            breached="env.inherit fd.inherit net.database")
        self.assertVerdicts(self.emulated(*system, "--clearenv"), held="env.inherit net.database")
