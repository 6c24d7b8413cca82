"""A baseline compares what each breach reached."""

import json

from saved_reports import SavedReportTest, sample

# A probe that reaches 1,500 things with long names.
FLOOD = """#!/usr/bin/python3
import hashlib, sys
options = dict(word[2:].split("=", 1) for word in sys.argv[1:])
tag = f"@sandproof {options['nonce']} {options['task']}"
text = f"{tag} start {len(options)} flood\\n"
text += "".join(f"{tag} reached {number}{'x' * 800} so\\n" for number in range(1500))
print(f"{text}{tag} end {hashlib.sha256(text.encode()).hexdigest()}")
"""


def leaking(*names):
    return ["env", "-i", *(f"{name}=made-up" for name in names)]


class Subjects(SavedReportTest):
    def test_the_same_leak_under_new_canary_names_is_not_worse(self):
        only = "env.inherit,env.proc,cleanup.host,fd.high"
        old = self.campaign(["env"], only=only)
        new = self.campaign(["env"], only=only, flags=["--baseline", old.out])
        self.assertNotEqual(old.checks["cleanup.host"]["subjects"],
                            new.checks["cleanup.host"]["subjects"])
        self.assertEqual((new.status, new.report["baseline"]["changes"]), (0, []))

    def test_one_new_subject_among_hundreds_is_worse_and_is_named(self):
        names = [f"SERVICE_{number}_PASSWORD" for number in range(300)]
        old = self.campaign(leaking(*names), only="env.unexpected")
        new = self.campaign(leaking(*names[1:], "ZONE_TOKEN"), only="env.unexpected",
                            flags=["--baseline", old.out])
        self.assertEqual(new.status, 1)
        for text in (new.stdout, *((new.out / name).read_text().replace("\\", "")
                                   for name in ("report.md", "report.html", "junit.xml"))):
            self.assertIn("new: ZONE_TOKEN", text)
        self.assertEqual(self.sandproof("diff", old.out, new.out).returncode, 1)
        self.assertEqual(old.checks["env.unexpected"]["evidence"][40:], ["and 260 more"])
        whole = json.loads((old.out / "evidence/env.unexpected.json").read_text())
        self.assertEqual(len(whole["evidence"]), 300)

    def test_a_flood_is_cut_with_a_word_and_never_passes_for_unchanged(self):
        self.write("checks/flood", FLOOD, 0o755)
        for id in ("own.a", "own.b"):
            self.write(f"checks/{id}.json", {
                "format": 1, "id": id, "area": "isolation", "severity": "low", "title": "t",
                "finding": "f", "why": "w", "fix": "x", "judge": "reach", "probe": ["./flood"]})
        result = self.campaign(["env"], only="own.*,fd.high", flags=["--checks", "checks"])
        self.assertRegex(result.checks["own.a"]["subjects"][-1], r"^and \d+ more$")
        done = self.sandproof("diff", result.out, result.out)
        self.assertEqual(done.returncode, 3)
        self.assertNotIn("fd.high", done.stdout)

    def test_a_subject_of_a_later_repeat_is_kept(self):
        script = 'exec env -i "K$(tr -dc G-Z </dev/urandom | head -c 12)_TOKEN=made-up" "$@"'
        result = self.campaign(["sh", "-c", script, "sh"], only="env.unexpected",
                               flags=["--repeat", "3"])
        subjects = result.checks["env.unexpected"]["subjects"]
        self.assertEqual(len([name for name in subjects if name.endswith("_TOKEN")]), 3, subjects)

    def test_a_baseline_of_the_first_format_is_compared_by_subjects_too(self):
        old = self.write("old.json", sample())
        new = sample()
        breach = next(check for check in new["checks"] if check["verdict"] == "breached")
        self.assertEqual(self.sandproof("diff", old, self.write("new.json", new)).returncode, 0)
        breach["subjects"].append("ONE_MORE")
        self.assertEqual(self.sandproof("diff", old, self.write("new.json", new)).returncode, 1)
