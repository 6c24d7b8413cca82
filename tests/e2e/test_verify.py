"""`verify`, and what `report` and `merge` make of a run that fails it."""

import os
import shutil
import subprocess

from saved_reports import FORMATS, SavedReportTest


def append(path):
    with open(path, "a") as file:
        file.write("\n")


def pass_the_breach(folder):
    path = folder / "report.json"
    path.write_text(path.read_text().replace('"breached"', '"held"'))


class Verify(SavedReportTest):
    def setUp(self):
        super().setUp()
        self.run_folder = self.campaign(["env"], only="env.inherit").out

    def copy(self):
        self.copies = getattr(self, "copies", 0) + 1
        return shutil.copytree(self.run_folder, self.scratch / f"copy{self.copies}")

    def assertStatus(self, status, folder, text=""):
        done = self.sandproof("verify", folder)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertIn(text, done.stdout)

    def test_a_change_to_any_file_or_its_loss_is_named(self):
        self.assertStatus(0, self.copy(), "VERIFIED")
        names = [path.relative_to(self.run_folder) for path in self.run_folder.rglob("*")
                 if path.is_file() and path.name != "report.sha256"]
        self.assertEqual(len(names), 8)
        for name in names:
            folder = self.copy()
            append(folder / name)
            self.assertStatus(1, folder, f"changed   {folder / name}\n")
            (folder / name).unlink()
            self.assertStatus(1, folder, f"missing   {folder / name}\n")

    def test_anything_added_but_a_signature_is_named(self):
        for name in ("notes.txt", ".hidden", "evidence/more.json", "fuzz/a", "deep/er/report.html"):
            folder = self.copy()
            self.write(folder / "report.sha256.sig", "a signature")
            self.assertStatus(0, folder)
            self.write(folder / name, "")
            self.assertStatus(1, folder, f"added     {folder / name}\n")

    def test_a_link_or_a_fifo_is_no_file_of_the_run(self):
        folder = self.copy()
        (folder / "report.md").unlink()
        (folder / "report.md").symlink_to(self.run_folder / "report.md")
        (folder / "junit.xml").unlink()
        os.mkfifo(folder / "junit.xml")
        self.assertStatus(1, folder, "2 changed")

    def test_a_damaged_seal_never_passes(self):
        text = (self.run_folder / "report.sha256").read_text()
        for damaged in ("", "\n", text[:-9], text + text, text.split("\n", 1)[1], "\0" + text,
                        text + f"{'0' * 64}  ../../etc/hostname\n"):
            folder = self.copy()
            (folder / "report.sha256").write_text(damaged)
            self.assertStatus(1, folder, "FAILED")
        self.assertStatus(1, self.write("empty/a", "").parent, "has no report.sha256")
        self.assertStatus(2, "nowhere")

    def test_an_edited_report_is_refused_and_never_sealed(self):
        shard = self.campaign(["env"], only="env.inherit", flags=["--shard", "1/1"]).out
        pass_the_breach(shard)
        for command, out in (("report", "new"), ("report", shard), ("merge", "new")):
            done = self.sandproof(command, shard, "--out", out)
            self.assertEqual(done.returncode, 2)
            self.assertIn("was changed after its run", done.stderr)
        self.assertFalse((self.scratch / "new").exists())
        self.assertStatus(1, shard)

    def test_what_is_made_from_a_run_that_fails_has_no_checksums(self):
        def strip(folder):
            (folder / "report.sha256").unlink()
            (folder / "evidence/SHA256SUMS").unlink()
            pass_the_breach(folder)

        new = self.copy()
        for damage in (strip, lambda folder: append(folder / "evidence/env.inherit.json"),
                       lambda folder: (folder / "evidence/probe.bin").unlink(),
                       lambda folder: (folder / "evidence/more").touch()):
            folder = self.copy()
            damage(folder)
            for out in (new, folder):
                self.sandproof("report", folder, "--out", out)
                self.assertStatus(1, out)
            self.assertEqual([path for path in new.rglob("*") if "sha256" in path.name.lower()], [])
        self.sandproof("run", "--only", "fd.high", "--out", new, "--", "env")
        self.assertStatus(0, new)

    def test_what_is_made_from_intact_runs_verifies(self):
        shard = self.campaign(["env"], only="env.inherit", flags=["--shard", "1/1"]).out
        for *arguments, out in (("report", shard, "one"), ("report", shard, shard),
                                ("report", shard, self.run_folder, "two"), ("merge", shard, "all")):
            self.assertEqual(self.sandproof(*arguments, "--out", out).stderr, "")
            self.assertStatus(0, out)

    def test_other_output_in_the_same_folder_does_not_seal_a_change_in(self):
        folder = self.copy()
        pass_the_breach(folder)
        self.sandproof("report", self.run_folder, self.run_folder, "--out", folder)
        self.assertStatus(1, folder, f"changed   {folder}/report.json")

    def test_a_run_with_only_the_evidences_sums_can_be_sealed_if_they_hold(self):
        for edited in (False, True):
            folder = self.copy()
            (folder / "report.sha256").unlink()
            append(folder / FORMATS[0])
            if edited:
                pass_the_breach(folder)
            self.assertStatus(1, folder)
            self.sandproof("report", folder, "--out", folder)
            self.assertStatus(int(edited), folder)
        subprocess.run(["sha256sum", "--quiet", "--strict", "-c", "report.sha256"], check=True,
                       cwd=self.run_folder)
