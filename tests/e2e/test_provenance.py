"""A report says which launcher was tested, and by which commit of Sandproof."""

import json
import re
import shutil
import subprocess

from campaigns import CampaignTest
from support import SOURCE, need_tool

SCRIPT = '#!/bin/sh\nshift 2\nexec env -i "$@"\n'


class TargetDigest(CampaignTest):
    def run_launcher(self, *flags):
        target = {"command": ["{here}/launch", "--config=jail.cfg", "jobs.txt"],
                  "keepPaths": [str(self.scratch / "profile")]}
        return self.campaign(target=target, only="startup.hello", flags=flags)

    def setUp(self):
        super().setUp()
        self.files = [self.write(name, SCRIPT, 0o755) for name in ("launch", "jail.cfg", "profile")]

    def test_it_changes_with_each_file_and_with_nothing_else(self):
        last = self.run_launcher()
        self.assertLessEqual(set(map(str, self.files)), set(last.report["target"]["files"]))
        for path in self.files:
            path.touch()
            self.assertNotIn("target changed", self.run_launcher("--baseline", last.out).stdout)
            path.write_text(SCRIPT + "# edited\n")
            last = self.run_launcher("--baseline", last.out)
            self.assertIn("The target changed", last.stdout)

    def test_a_file_that_the_launcher_writes_is_left_out(self):
        self.write("launch", SCRIPT.replace("shift", 'echo $$ >>"$2"; shift'), 0o755)
        first, second = (self.run_launcher("--live").report["target"] for _ in range(2))
        self.assertTrue((self.scratch / "jobs.txt").read_text())
        self.assertEqual(first["digest"], second["digest"])

    def test_a_baseline_that_lists_no_files_is_compared_by_the_command(self):
        report = self.run_launcher().report
        report["target"] = {"digest": report["target"]["commandDigest"]}
        result = self.run_launcher("--baseline", self.write("old.json", json.dumps(report)))
        self.assertFalse(result.report["baseline"]["targetChanged"])


class Version(CampaignTest):
    def git(self, *arguments):
        return subprocess.check_output(
            [need_tool("git"), "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments],
            cwd=self.scratch, text=True).strip()

    def version_of(self, source):
        self.output = self.scratch / "version.c"
        subprocess.run(["cmake", "-DVERSION=1.2.3", f"-DSOURCE={source}", f"-DOUTPUT={self.output}",
                        "-P", source / "cmake/Version.cmake"], check=True)
        return re.search(r'= "(.*)"', self.output.read_text())[1]

    def test_a_checkout_and_its_archive_name_the_commit_and_a_bare_copy_names_none(self):
        script = (SOURCE / "cmake/Version.cmake").read_text()
        self.write("cmake/Version.cmake", re.sub(r'"[0-9a-f]{40}"', '"$Format' + ':%H$"', script))
        shutil.copy(SOURCE / ".gitattributes", self.scratch)
        self.git("init", "--quiet")
        self.git("add", ".")
        self.git("commit", "--quiet", "-m", "first")
        version = "1.2.3+" + self.git("rev-parse", "HEAD")[:12]

        self.assertEqual(self.version_of(self.scratch), version)
        written = self.output.stat().st_mtime_ns
        self.version_of(self.scratch)
        self.assertEqual(self.output.stat().st_mtime_ns, written)

        self.git("archive", "--prefix=archive/", "-o", "source.tar", "HEAD")
        shutil.unpack_archive(self.scratch / "source.tar", self.scratch)
        self.assertEqual(self.version_of(self.scratch / "archive"), version)
        shutil.copytree(self.scratch / "cmake", self.scratch / "copy/cmake")
        self.assertEqual(self.version_of(self.scratch / "copy"), "1.2.3")
        self.write(".gitattributes", "")
        self.assertEqual(self.version_of(self.scratch), version + ".dirty")

    def test_a_report_has_the_programs_version(self):
        report = self.campaign(["env"], only="startup.hello").report
        self.assertEqual(self.sandproof("--version").stdout, f"sandproof {report['version']}\n")
        if (SOURCE / ".git").exists():
            self.assertRegex(report["version"], r"\+[0-9a-f]{12}")
