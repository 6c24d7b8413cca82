"""The formats that are made from a report, and what they do with hostile text."""

import json
import re
import subprocess
import xml.etree.ElementTree as ElementTree

from saved_reports import FORMATS, VERDICTS, SavedReportTest, minimal, poisoned, sample
from support import SHARED, need_tool

MARKDOWN_TAGS = set("details summary h2 h3 p ul li strong code table thead tbody tr th td".split())
EVERY_VERDICT = minimal(**{verdict: verdict for verdict in VERDICTS})
UNCHANGED = "0 worse and 0 better than the baseline."


def results_of(out):
    return json.loads((out / "report.sarif").read_text())["runs"][0]["results"]


def mistyped(value, other, depth):
    if depth == 0:
        return other
    if isinstance(value, dict):
        return {key: item if key in ("format", "id", "verdict") else
                mistyped(item, other, depth - (key != "checks")) for key, item in value.items()}
    return [mistyped(item, other, depth) for item in value] if isinstance(value, list) else value


class Formats(SavedReportTest):
    def test_the_page_names_every_control_that_a_shipped_check_cites(self):
        report = json.loads(self.sandproof("list", "--json").stdout)
        for check in report["checks"]:
            check["verdict"] = "held"
        page = (self.render(report) / "report.html").read_text()
        names = dict(re.findall(r"<li><b>([A-Z]{2}-[^<]+)</b><div>([^<]*)</div>", page))
        self.assertIn("SC-39", names)
        self.assertEqual([control for control, name in names.items() if not name], [])

    def test_only_held_passes_in_junit(self):
        root = ElementTree.parse(self.render(EVERY_VERDICT) / "junit.xml").getroot()
        self.assertEqual({case.get("name"): [child.tag for child in case]
                          for case in root.iter("testcase")},
                         {"held": [], "skipped": ["skipped"], "waived": ["skipped"],
                          "unproven": ["error"], "broken": ["failure"], "breached": ["failure"]})
        self.assertEqual([root[0].get(key) for key in ("tests", "failures", "errors", "skipped")],
                         ["6", "2", "1", "2"])

    def test_sarif_leaves_out_passes_and_waivers_and_keeps_what_is_unproven(self):
        results = results_of(self.render(EVERY_VERDICT))
        self.assertEqual({result["ruleId"]: result["level"] for result in results},
                         {"breached": "error", "broken": "error", "unproven": "warning"})
        self.assertEqual({key for result in results for key in result["partialFingerprints"]},
                         {"checkAndTarget/v1"})

    def test_many_reports_fit_the_runs_and_categories_that_github_takes(self):
        reports = [minimal(**{"all": "breached", f"own{n}": "breached"}) for n in range(32)]
        runs = json.loads((self.render(*reports) / "report.sarif").read_text())["runs"]
        categories = {run["automationDetails"]["id"].rpartition("/")[0] for run in runs}
        self.assertEqual((len(runs), len(categories)), (20, 20))
        self.assertEqual(sum(len(run["results"]) for run in runs), 64)
        self.assertEqual(sorted(rule["id"] for rule in runs[-1]["tool"]["driver"]["rules"]),
                         sorted({result["ruleId"] for result in runs[-1]["results"]}))

    def test_a_run_without_proof_is_a_pass_nowhere(self):
        for report in (minimal(a="held", b="unproven"), minimal(a="skipped"), minimal()):
            out = self.render(report)
            self.assertIn("NOT PROVEN", (out / "report.md").read_text())
            self.assertIn("</small> Not proven</h1>", (out / "report.html").read_text())
            self.assertEqual(ElementTree.parse(out / "junit.xml").getroot().get("errors"), "1")
            self.assertRegex((out / "report.sarif").read_text(), r'"executionSuccessful":\s*false')

    def test_readiness_is_yes_only_on_whole_proof(self):
        report = minimal(**{"net.a": "held", "limit.a": "held", "limit.b": "unproven",
                            "env.a": "held", "env.b": "breached", "iam.ambient": "held",
                            "timeout.a": "held", "cleanup.a": "skipped"})
        text = (self.render({**report, "notSelected": ["timeout.b"]}) / "report.md").read_text()
        answers = dict(re.findall(r"^\| (.+?) \| (yes|partly|no|not covered) \|", text, re.M))
        self.assertEqual(len(answers), 13)
        self.assertEqual({topic: answer for topic, answer in answers.items()
                          if answer != "not covered"},
                         {"Network": "yes", "Isolation": "no", "Threat model": "no",
                          "Resource limits": "partly", "Timeout": "partly"})

    def test_a_skipped_check_that_applies_is_missing_in_every_format(self):
        report = minimal(**{"failure.a": "held", "failure.b": "skipped", "failure.c": "waived",
                            "net.a": "held", "net.b": "skipped"})
        report["checks"][-1]["applies"] = False
        out = self.render(report)
        for name in ("report.json", "report.html", "report.md", "junit.xml", "report.sarif"):
            self.assertRegex((out / name).read_text().replace("\\", ""),
                             r"partly.*\s*.*Missing: failure.b \(skipped\), failure.c \(waived\)")
        answers = json.loads((out / "report.json").read_text())["readiness"]
        self.assertEqual([item["topic"] for item in answers if item["answer"] == "yes"],
                         ["Network"])
        self.assertIn("</small> Yes, as far as tested</h1>", (out / "report.html").read_text())

    def test_a_skip_is_no_gap_only_if_there_was_nothing_to_test(self):
        result = self.campaign(["env"], only="recovery.restart,net.allowed,limit.memory",
                               plan={"limits": {"memoryMb": None}})
        self.assertEqual({id: check["applies"] for id, check in result.checks.items()},
                         {"recovery.restart": True, "limit.memory": True, "net.allowed": False})

    def test_a_pass_says_everywhere_how_much_was_not_run(self):
        shard = {"index": 1, "count": 2, "selected": ["a", "b", "c"]}
        for part in ({"notSelected": ["b", "c"]}, {"shard": shard}):
            out = self.render({**minimal(a="held"), **part}, minimal(a="held"))
            self.assertIn("1 held, 0 skipped, 2 not run", self.process.stdout)
            self.assertIn("| HELD | 1 held, 0 skipped, 2 not run |",
                          (out / "report.md").read_text())
            page = (out / "report.html").read_text()
            self.assertIn("<small>1 held, 0 skipped, 2 not run</small>", page)
            self.assertEqual(re.findall("</small> (.*)</h1>", page),
                             ["Yes, as far as tested", "Yes"])
            self.assertEqual([fact.get("value") for fact in ElementTree.parse(out / "junit.xml")
                              .iterfind(".//property[@name='Checks not run']")], ["2"])
            runs = json.loads((out / "report.sarif").read_text())["runs"]
            self.assertEqual([run["properties"].get("Checks not run") for run in runs], ["2", None])

    def test_the_boundary_refuses_only_where_every_check_ran(self):
        report = minimal(**{"env.a": "held", "file.a": "held", "net.a": "breached"})
        report["checks"][0]["references"] = {"nist": ["SC-39"]}
        report["notSelected"] = ["file.b", "priv.a", "net.b"]
        page = (self.render(report) / "report.html").read_text()
        self.assertEqual(re.findall(r'class="path">(.*?)<.*?<small>(.*?)<', page),
                         [("refused", "1 held"), ("partial", "1 held, 1 not run"),
                          ("not tried", "1 not run"), ("reached", "1 breached, 1 not run")])
        self.assertIn("Checks that were not run are missing", page)

    def test_a_required_check_that_was_skipped_stands_among_the_findings(self):
        report = minimal(a="held", b="skipped", c="skipped")
        report["checks"][1]["required"] = True
        page = (self.render(report) / "report.html").read_text()
        findings = re.search(r'id="findings-1".*?</section>', page, re.S)[0]
        self.assertEqual(re.findall(r'href="#c1-(\w+)"', findings), ["b"])
        self.assertNotIn("None.", findings)

    def test_every_format_names_the_run(self):
        report = sample()
        out = self.render(report)
        for name in FORMATS:
            for fact in (report["version"], report["plan"]["name"], report["host"]["name"],
                         str(report["seed"]), "--unshare-all"):
                self.assertIn(fact, (out / name).read_text(), name)

    def test_junit_and_sarif_are_valid(self):
        if not (SHARED / "schemas").is_dir():
            self.skipTest("the schemas are not here")
        import jsonschema
        schema = json.loads((SHARED / "schemas" / "sarif-schema-2.1.0.json").read_text())
        for reports in ([sample()], [poisoned(sample()), EVERY_VERDICT], [sample("fuzz-1.json")],
                        [minimal()], [EVERY_VERDICT] * 21):
            out = self.render(*reports)
            jsonschema.validate(json.loads((out / "report.sarif").read_text()), schema)
            subprocess.run([need_tool("xmllint"), "--noout", "--schema",
                            SHARED / "schemas" / "junit-10.xsd", out / "junit.xml"],
                           check=True, capture_output=True)

    def test_hostile_text_stays_text(self):
        for name in ("report-1.json", "fuzz-1.json"):
            out = self.render(poisoned(sample(name)))
            for text in [self.process.stdout] + [(out / name).read_text() for name in FORMATS]:
                self.assertNotRegex(text, "[\x1b\x07\u202e\uffff]")
            root = ElementTree.parse(out / "junit.xml").getroot()
            self.assertIn("<script>window.taken=1</script>", root[0].get("name"))
            page = subprocess.run([need_tool("cmark-gfm"), "--unsafe", "-e", "table", "-e",
                                   "autolink", "-e", "strikethrough", out / "report.md"],
                                  check=True, capture_output=True, text=True).stdout
            self.assertLessEqual(set(re.findall(r"<(\w+)", page)),
                                 MARKDOWN_TAGS)
            self.assertIn("`a` **b** [c](http://example.com) www.example.com f@example.com | "
                          "@d # e", page.replace("<!-- -->", ""))

    def test_bytes_from_a_target_stay_text(self):
        script = r"printf '\033[2J\377\376<b>]]>\007\n' >&2; exit 9"
        result = self.campaign(["sh", "-c", script, b"\xff\x1b[1m"], only="env.inherit")
        self.assertVerdicts(result, unproven="env.inherit")
        self.assertIn(r"\x1b[2J\xff\xfe<b>", result.stdout)
        for path in [result.out / name for name in [*FORMATS, "evidence/env.inherit.json"]]:
            self.assertNotRegex(path.read_bytes().decode(), "[\x1b\x07]", path)
        ElementTree.parse(result.out / "junit.xml")

    def test_fuzz_findings_and_failed_runs_are_reported(self):
        results = results_of(self.render(sample("fuzz-1.json")))
        self.assertEqual({result["ruleId"]: result["level"] for result in results},
                         {"fuzz.message.libfuzzer.5d0c7be0a41f93c2": "error",
                          "fuzz.frame.afl": "warning", "fuzz.campaign": "warning"})


class Comparing(SavedReportTest):
    def diff(self, old, new):
        process = self.sandproof("diff", self.write("old.json", old), self.write("new.json", new))
        return process.returncode, process.stdout.splitlines()

    def test_a_shard_says_that_it_was_compared_in_part(self):
        shard = {**minimal(a="held"), "shard": {"index": 1, "count": 2, "selected": ["a", "b"]}}
        self.assertEqual(self.diff(minimal(a="held", b="held"), shard),
                         (0, [UNCHANGED + " Other shards' checks were not compared."]))

    def test_a_fuzz_finding_is_the_same_whichever_engine_meets_it(self):
        def met_by(first, harness="frame", known=False):
            finding = {"cause": "c", "known": known}
            return {"format": 1, "runs": [
                {"harness": name, "engine": engine, "execs": 5,
                 "findings": [finding] if (name, engine) == (harness, first) else []}
                for name in ("frame", "json") for engine in ("afl", "libfuzzer")]}

        self.assertEqual(self.diff(met_by("afl"), met_by("libfuzzer")), (0, [UNCHANGED]))
        self.assertEqual(self.diff(met_by("libfuzzer"), met_by("afl", known=True))[1][-1],
                         UNCHANGED)
        self.assertEqual(self.diff(met_by("afl"), met_by("afl", "json"))[0], 1)

    def test_a_whole_fuzz_campaign_is_no_worse_than_an_interrupted_one(self):
        whole = {"format": 1, "runs": [{"harness": "frame", "execs": 5}]}
        self.assertEqual(self.diff({**whole, "interrupted": True}, whole), (0, [UNCHANGED]))
        self.assertEqual(self.diff(whole, {**whole, "interrupted": True})[0], 3)


class Loading(SavedReportTest):
    def test_any_encoding_and_unknown_keys_give_the_same_result(self):
        text = json.dumps({**sample(), "fromTheFuture": [{"a": 1}]}, indent="\t")
        expected = (self.render(sample()) / "report.html").read_text()
        for saved in (text.encode("utf-8-sig"), text.replace("\n", "\r\n").encode("utf-16")):
            self.assertEqual((self.render(saved) / "report.html").read_text(), expected)

    def test_values_of_the_wrong_type_do_no_harm(self):
        verdicts = [check["verdict"] for check in sample()["checks"]]
        for other in (None, -1e300, 1e300, "x", [[], 1, "x"], {"a": {}}):
            for depth in (1, 2, 3):
                out = self.render(mistyped(sample(), other, depth), minimal())
                self.assertEqual(len(results_of(out)), len(verdicts) - verdicts.count("held")
                                 - verdicts.count("skipped") - verdicts.count("waived"))

    def test_what_is_no_report_is_refused_with_its_place(self):
        twice = {"format": 1, "checks": [{"id": "a", "verdict": "held"}] * 2}
        for content, cause in (([], "not a report"), ({"format": 2, "checks": []}, "newer"),
                               ({"format": 1}, '"checks"'), (minimal(a="Held"), "no verdict"),
                               (twice, "listed twice"), (b'{"format": 1, "checks": [', ""),
                               (self.sandproof("list", "--json").stdout, 'no "verdict"')):
            process = self.sandproof("report", self.write("bad.json", content), "--out", "out")
            self.assertEqual(process.returncode, 2)
            self.assertRegex(process.stderr, rf"bad\.json:\d+:\d+: .*{cause}")
            self.assertFalse((self.scratch / "out").exists())
