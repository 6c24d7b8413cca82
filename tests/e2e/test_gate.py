"""diff, --baseline, shards, waivers and the seed."""

import json
import re
import subprocess

from campaigns import BWRAP, Result
from saved_reports import SAMPLES, VERDICTS, SavedReportTest, minimal

SOME = "env.inherit,env.proc,fd.high,net.database,proc.visible"
CLEAN = ["env", "-i"]

# The exit status of diff, from the row's verdict to the column's, beside a check that holds.
STATUSES = """
            held skipped waived unproven broken breached absent
   held        0       1      1        1      1        1      1
   skipped     0       0      0        1      1        1      1
   waived      0       0      0        1      1        1      1
   unproven    0       0      0        0      1        1      1
   broken      0       0      0        3      0        1      1
   breached    0       0      0        3      0        0      1
   absent      0       0      0        3      1        1      0
"""


class Gate(SavedReportTest):
    def diff(self, old, new):
        return self.sandproof("diff", self.write("old.json", old), self.write("new.json", new))

    def test_every_change_of_verdict(self):
        def report(verdict):
            return minimal(other="held", **({"a": verdict} if verdict in VERDICTS else {}))

        columns, *rows = [line.split() for line in STATUSES.strip().splitlines()]
        for was, *statuses in rows:
            self.assertEqual([str(self.diff(report(was), report(now)).returncode)
                              for now in columns], statuses, was)

    def test_a_run_that_tested_nothing_never_passes(self):
        nothing = minimal(a="unproven", b="skipped")
        self.assertEqual(self.diff(nothing, nothing).returncode, 3)
        self.assertEqual(self.diff(minimal(), minimal()).returncode, 3)
        old = self.campaign(["env"], only="env.inherit")
        self.assertEqual(self.campaign(["false"], only="env.inherit",
                                       flags=["--baseline", old.out]).status, 3)

    def test_a_baseline_fails_only_what_got_worse_across_targets(self):
        leaky = self.campaign(["env"], only="env.inherit,fd.high")
        flags = ["--baseline", leaky.out / "report.json"]
        fixed = self.campaign(CLEAN, only="env.inherit,fd.high", flags=flags)
        self.assertEqual((leaky.status, fixed.status), (1, 0))
        self.assertRegex(fixed.stdout, r"BETTER +env.inherit +breached -> held")
        self.assertIn("The target changed", fixed.stdout)
        self.assertIn("Against the baseline, this run passes", fixed.stdout)
        again = self.campaign(["env"], only="env.inherit,fd.high", flags=["--baseline", fixed.out])
        self.assertEqual(again.status, 1)
        self.assertEqual([change["id"] for change in again.report["baseline"]["changes"]],
                         ["env.inherit"])

    def test_what_only_leaves_out_is_worse_and_the_reason_is_given(self):
        whole = self.campaign(CLEAN, only="env.inherit,fd.high")
        part = self.campaign(CLEAN, only="env.inherit", flags=["--baseline", whole.out])
        self.assertEqual(part.status, 1)
        self.assertIn("--only or --skip left out 1 of the baseline's checks", part.stdout)

    def test_a_fuzz_finding_is_gone_only_if_its_harness_ran(self):
        def fuzzed(*causes, execs=5):
            findings = [{"cause": cause} for cause in causes]
            return {"format": 1, "runs": [{"harness": "other", "execs": 5},
                                          {"harness": "frame", "execs": execs,
                                           "findings": findings}]}

        for old, new, status in ((fuzzed("a"), fuzzed(), 0), (fuzzed("a", "b"), fuzzed("b"), 0),
                                 (fuzzed(), fuzzed("a"), 1), (fuzzed("a"), fuzzed("b"), 1),
                                 (fuzzed("a"), fuzzed(execs=0), 1)):
            self.assertEqual(self.diff(old, new).returncode, status, (old, new))

    def test_a_missing_baseline_stops_the_run(self):
        result = self.campaign(CLEAN, only="env.inherit", flags=["--baseline", "none.json"])
        self.assertEqual((result.status, result.checks), (2, {}))

    def test_unneeded_waivers_are_pointed_out(self):
        waivers = [{"check": "env.inherit", "reason": "fixed since"},
                   {"check": "fd.high", "reason": "still so"},
                   {"check": "fd.high", "reason": "never used", "path": "/nowhere"},
                   {"check": "env.*", "reason": "covers checks that did not run"}]
        result = self.campaign(CLEAN, only="env.inherit,fd.high", plan={"waivers": waivers})
        self.assertEqual(result.report["unneededWaivers"], [waivers[0], waivers[2]])
        for text in (result.stdout, *((result.out / name).read_text()
                                      for name in ("report.md", "report.html"))):
            self.assertIn("no longer needed", text)
            self.assertRegex(text.replace("\\", ""), r"fd.high\s+for\s+the\s+path\s+/nowhere")

    def test_the_seed_fixes_names_but_not_markers(self):
        def planted(*flags):
            result = self.campaign(["env"], only="env.inherit", flags=flags)
            text = (result.out / "evidence/env.inherit.json").read_text()
            return (result.report["seed"], set(re.findall(r"BUILD_SLOT_\d+", text)),
                    set(re.findall(r"[0-9a-f]{16,}", text)))

        seed, names, secrets = planted()
        _, same_names, other_secrets = planted("--seed", str(seed))
        self.assertEqual(names, same_names)
        self.assertNotEqual(seed, planted()[0])
        self.assertNotEqual(planted("--seed", "1")[1], planted("--seed", "2")[1])
        self.assertTrue(secrets)
        self.assertEqual(secrets & other_secrets, set())

    def test_the_first_plan_format_still_opens(self):
        result = self.campaign(["env"], only="env.inherit", plan=SAMPLES / "plan-1.json")
        self.assertVerdicts(result, waived="env.inherit")


class Shards(SavedReportTest):
    def shards(self, count, *flags, **how):
        how = {"command": BWRAP, "only": SOME, **how}
        return [self.campaign(flags=["--shard", f"{i + 1}/{count}", *flags], **how).out
                for i in range(count)]

    def merge(self, *arguments):
        out = self.scratch / "merged"
        return Result(self.sandproof("merge", "--out", out, *arguments), out)

    def test_merged_shards_give_the_verdicts_of_one_run(self):
        whole = self.campaign(BWRAP, only=SOME)
        for count in (1, 3, 7):
            merged = self.merge(*reversed(self.shards(count)))
            self.assertEqual((merged.status, list(merged.verdicts.items())),
                             (whole.status, list(whole.verdicts.items())))
            self.assertEqual([file["name"] for file in merged.report["evidenceFiles"]],
                             [file["name"] for file in whole.report["evidenceFiles"]])
            subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], check=True,
                           cwd=merged.out / "evidence")

    def test_a_shard_does_not_pass_for_the_whole_answer(self):
        shard = self.shards(2)[0]
        for name in ("report.html", "report.md"):
            self.assertIn("This is one shard", (shard / name).read_text(), name)

    def test_a_baseline_works_on_shards_and_on_their_merge(self):
        whole = self.campaign(BWRAP, only=SOME)
        self.assertEqual(self.merge(*self.shards(2, "--baseline", whole.out)).status, 0)
        self.assertEqual(self.merge("--baseline", whole.out, *self.shards(2)).status, 0)
        fewer = self.shards(2, "--baseline", whole.out, only="env.inherit,env.proc")
        self.assertEqual(self.merge(*fewer).status, 1)

    def test_shards_that_do_not_make_a_whole_are_refused(self):
        first, second = self.shards(2)
        cut = json.loads((second / "report.json").read_text())
        newer = {**cut, "target": {**cut["target"], "version": "2.0"}}
        cut = {**cut, "checks": cut["checks"][:-1]}
        for others, cause in (([], "2/2 is missing"), ([first, second], "given twice"),
                              ([self.shards(2, plan={"name": "other"})[1]], "same plan"),
                              ([self.shards(2, command=["env"])[1]], "same target"),
                              ([self.shards(2, only="fd.high")[1]], "same selection"),
                              ([self.write("newer.json", newer)], "same version of the target"),
                              ([self.write("cut.json", cut)], "no shard has a result"),
                              ([self.write("whole.json", minimal(a="held"))], "not a shard")):
            merged = self.merge(first, *others)
            self.assertEqual((merged.status, merged.checks), (2, {}))
            self.assertIn(cause, merged.stderr)

    def test_a_bad_shard_is_refused(self):
        for shard in ("0/2", "3/2", "1", "1/0", "1/2x", "a/b", "1/99999"):
            self.assertEqual(self.campaign(["env"], flags=["--shard", shard]).status, 2, shard)
