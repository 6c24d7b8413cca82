"""The shipped targets that are slow to start: srt and the microVM."""

import os
import subprocess

from campaigns import CampaignTest
from support import LIBEXEC, PROBES, SOURCE, need_root, need_tool


def find(script, *arguments):
    return subprocess.check_output([SOURCE / "scripts" / script, *arguments], text=True).strip()


class Srt(CampaignTest):
    def test_its_defaults_show_the_home_and_the_recipe_does_not(self):
        need_root()
        need_tool("npm")
        env = {"PATH": f"{find('install-srt')}:{os.environ['PATH']}"}
        checks = ["env.inherit", "file.home-secrets", "net.database", "net.proxy-names"]
        plain = self.campaign(target="srt", only=checks, env=env)
        self.assertVerdicts(plain, breached=checks[:2], held=checks[2:])
        self.assertRegex(plain.report["target"]["version"], r"^\d+\.\d+")
        self.assertVerdicts(self.campaign(target="srt-hardened", only=checks, env=env,
                                          plan={"limits": {"wallMs": 30000}}), held=checks)


class OldTools(CampaignTest):
    def test_a_recipe_holds_with_the_oldest_util_linux(self):
        old = SOURCE / "build/util-linux"
        if not (old / "bin/mount").exists():
            subprocess.run([need_tool("micromamba"), "create", "-y", "-q", "-p", old, "--no-deps",
                            "-c", "conda-forge", "util-linux=2.36"], check=True, timeout=600)
        self.assertIn("2.36", subprocess.check_output([old / "bin/mount", "--version"], text=True))
        checks = ["env.proc", "limit.disk"]
        self.assertVerdicts(self.campaign(target="bwrap-hardened", only=checks,
                                          env={"PATH": f"{old}/bin:{os.environ['PATH']}"}),
                            held=checks)


class Microvm(CampaignTest):
    def setUp(self):
        super().setUp()
        need_tool("qemu-system-x86_64")
        self.kernel = find("guest", "--kernel")

    def test_nothing_of_the_host_is_in_it(self):
        checks = ["env.inherit", "fd.inherit", "file.home-secrets", "proc.visible"]
        result = self.campaign(target="microvm", only=checks,
                               flags=["--set", f"kernel={self.kernel}"])
        self.assertVerdicts(result, held=checks)
        self.assertIs(result.report["target"]["sharesKernel"], False)

    def test_a_deadline_is_judged_though_the_job_cannot_be_seen(self):
        for target, verdict in ("microvm", "breached"), ("microvm-hardened", "held"):
            result = self.campaign(target=target, only="timeout.sleep",
                                   plan={"limits": {"wallMs": 4000, "memoryMb": 64}},
                                   flags=["--set", f"kernel={self.kernel}"])
            self.assertVerdicts(result, **{verdict: "timeout.sleep"})

    def test_errors_and_the_status_come_back(self):
        ran = subprocess.run([LIBEXEC / "launchers" / "microvm", f"kernel={self.kernel}",
                              f"probes={PROBES}", "--", "/missing"], capture_output=True, text=True)
        self.assertEqual((ran.returncode, ran.stdout, ran.stderr),
                         (125, "", "cannot start /missing: No such file or directory\n"))

    def test_a_missing_kernel_is_explained(self):
        result = self.campaign(target="microvm", only="startup.hello", flags=["--set", "kernel=no"])
        self.assertIn("--set kernel=FILE", result.checks["startup.hello"]["reason"])
