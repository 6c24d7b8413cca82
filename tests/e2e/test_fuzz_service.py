"""sandproof fuzz on a team's own HTTP service, from an installed copy."""

import json
import subprocess

import test_fuzz
from campaigns import installed


class ServiceTest(test_fuzz.FuzzTest):
    def setUp(self):
        super().setUp()
        parts = installed() / "share/sandproof/twins/parts"
        self.description = json.loads((parts / "service.json").read_text())
        self.description["plan"] = str(parts / "service-plan.json")
        self.write("service.json", self.description)

    def first_finding(self, flaw, *more):
        findings = self.fuzz(1, "--target", "service.json", "--set", f"flaw={flaw}", "--findings",
                             "1", *more, seconds=240)
        self.assertEqual(len(findings), 1, self.done.stdout)
        return findings.popitem()[1]

    def shell(self, command):
        return subprocess.run(command, shell=True, cwd=self.scratch, text=True, capture_output=True)

    def steps_of(self, finding):
        check = json.loads((self.scratch / "out" / finding["input"]).read_text())
        return check["settings"]["steps"]


class Findings(ServiceTest):
    def test_one_is_short_and_run_repeats_it_with_the_same_cause_until_it_is_fixed(self):
        finding = self.first_finding("any-tenant")
        self.assertEqual([(step["call"], step["as"]) for step in self.steps_of(finding)
                          if step["call"] != "wait"], [("submit", "a"), ("poll", "b")])
        self.assertIn("""'Authorization: Bearer '"${TOKEN_B}\"""", finding["curl"][-1])
        self.assertNotIn("SPCANARY", self.done.stdout)
        self.assertIn('"uri":\t"service.json"', (self.scratch / "out/report.sarif").read_text())

        self.assertEqual(self.shell(finding["asCheck"]).returncode, 1)
        causes = json.loads((self.scratch / "results/latest/report.json").read_text())["causes"]
        self.assertEqual([cause["id"] for cause in causes], ["tenants-not-apart"])
        self.assertEqual(finding["runCause"]["id"], "tenants-not-apart")
        self.assertEqual(self.shell(finding["asCheck"].replace("any-tenant", "none")).returncode, 0)

    def test_a_service_that_runs_no_job_or_runs_already_is_not_fuzzed(self):
        self.write("mute.json", {**self.description, "command": ["false", "{port}"]})
        self.fuzz(3, "--target", "mute.json")
        self.assertIn("an ordinary job does not work", self.done.stdout)
        self.fuzz(2, "--target", "snekbox")
        self.assertIn("started in the range", self.done.stderr)
