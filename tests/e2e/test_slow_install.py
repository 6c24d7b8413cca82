"""Builds a clone, installs it in three ways, removes the clone, and runs as an ordinary user."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from campaigns import NOBODY
from support import SOURCE, ScratchTest, need_tool


def output_of(*command, **options):
    process = subprocess.run(command, text=True, capture_output=True, **options)
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr[-3000:]
    return process.stdout


class Installation(ScratchTest):
    @classmethod
    def setUpClass(cls):
        for tool in ("git", "dpkg-shlibdeps", "file"):
            need_tool(tool)
        folder = tempfile.TemporaryDirectory(prefix="sandproof-install-")
        cls.addClassCleanup(folder.cleanup)
        cls.root = Path(folder.name)
        cls.root.chmod(0o755)
        clone = cls.root / "clone"
        output_of("git", "clone", "--quiet", SOURCE.as_uri(), clone)
        # Unoptimised, which is quicker to build and lays out the same files.
        output_of("cmake", "-S", ".", "-B", "B", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
                  cwd=clone)
        output_of("cmake", "--build", "B", cwd=clone)
        output_of("cmake", "--install", "B", "--prefix", cls.root / "my prefix", cwd=clone)
        output_of("cpack", "--config", "B/CPackConfig.cmake", "-B", cls.root / "made", cwd=clone)
        cls.package, = (cls.root / "made").glob("*.deb")
        cls.archive = output_of("scripts/archive", "B", cls.root / "made", cwd=clone).strip()
        shutil.rmtree(clone)

    def assertRunsCampaign(self, prefix):
        ordinary = []
        if os.geteuid() == 0:
            shutil.chown(self.scratch, NOBODY, NOBODY)
            ordinary = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        for arguments in (["init"], ["run", "--plan", "sandproof.json", "--only", "env.proc"]):
            output_of(*ordinary, prefix / "bin/sandproof", *arguments, cwd=self.scratch,
                      env={"PATH": "/usr/bin:/bin", "HOME": str(self.scratch / "home")})
        report = json.loads((self.scratch / "results/latest/report.json").read_text())
        self.assertEqual([check["verdict"] for check in report["checks"]], ["held"])

    def test_an_installed_clone_runs(self):
        self.assertRunsCampaign(self.root / "my prefix")

    def test_the_archive_runs_on_a_host_that_has_nothing_but_glibc(self):
        output_of("tar", "--extract", "--strip-components=1", "--file", self.archive,
                  cwd=self.scratch)
        host = [need_tool("bwrap"), "--bind", "/proc", "/proc", "--bind", "/sys", "/sys",
                "--dev-bind", "/dev", "/dev"]
        for folder in "/tmp", "/etc", "/run":
            host += ["--perms", "1777", "--dir", folder]
        for file in output_of("dpkg-query", "--listfiles", "libc6").splitlines():
            if re.search(r"/(ld-linux|lib(c|m|dl|pthread|resolv)\.so)[^/]*$", file):
                host += ["--ro-bind", file, file]
        host += ["--bind", self.scratch, "/tmp/any where", "--chdir", "/tmp/any where"]
        output_of(*host, "bin/sandproof", "run", "--only", "env.proc,net.imds", timeout=120)
        report = json.loads((self.scratch / "results/latest/report.json").read_text())
        self.assertEqual([check["verdict"] for check in report["checks"]], ["held", "held"])

    def test_the_package_runs(self):
        output_of("dpkg-deb", "--extract", self.package, self.root / "system")
        self.assertRunsCampaign(self.root / "system/usr")
        self.assertEqual(os.listdir(self.root / "system"), ["usr"])  # no profile is switched on
        for name in ("man/man1/sandproof.1", "bash-completion/completions/sandproof",
                     "sandproof/apparmor/sandproof", "sandproof/schemas/plan.schema.json"):
            self.assertTrue((self.root / "system/usr/share" / name).is_file(), name)

    def test_the_package_declares_its_true_size(self):
        listing = output_of("dpkg-deb", "--contents", self.package).splitlines()
        size_kb = sum(int(line.split()[2]) for line in listing) / 1024
        declared_kb = int(output_of("dpkg-deb", "--field", self.package, "Installed-Size"))
        self.assertAlmostEqual(declared_kb / size_kb, 1, delta=0.2)

    def test_the_package_names_its_libraries_and_apt_can_meet_them(self):
        depends = output_of("dpkg-deb", "--field", self.package, "Depends")
        for library in ("libc6", "libcjson", "libseccomp", "libsqlite3", "libmnl", "libmicrohttpd"):
            self.assertIn(library, depends)
        self.assertIn("Inst sandproof", output_of("apt-get", "--simulate", "install", "--reinstall",
                                                  self.package, env={**os.environ, "LC_ALL": "C"}))
