"""sandproof fuzz on services: each oracle, a flawless one, the nightly jobs, and MCP."""

import json
import os
import shutil
import socket
import subprocess

import runtimes
import yaml
from campaigns import installed
from support import SOURCE, need_tool, wait_until
from test_fuzz_service import ServiceTest

SERVICES = SOURCE / "tests" / "e2e" / "services"
RECIPE = "{libexec}/launchers/bwrap-hardened"


class Oracles(ServiceTest):
    def test_each_flaw_is_found_with_the_cause_that_run_gives(self):
        for flaw, cause in (("network-option", "service.options"),
                            ("negative-limit", "service.limits"),
                            ("climbing-name", "service.file-names"),
                            ("open-callback", "service.callback"), ("tokens-logged", "log.secrets"),
                            ("optional-token", "no-authentication"),
                            ("debug-errors", "service.errors"), ("retry-any", "recovery.retry"),
                            ("key-ignored", "recovery.duplicate"),
                            ("one-at-a-time", "service.heavy-request")):
            with self.subTest(flaw):
                shutil.rmtree(self.scratch / "out", ignore_errors=True)
                finding = self.first_finding(flaw)
                self.assertEqual(finding["runCause"]["id"], cause)
                self.assertEqual(self.replay(finding).returncode, 1)

    def test_a_leak_of_earlier_jobs_gives_a_check_that_repeats_it(self):
        self.description["command"][0] = str(SERVICES / "fragile.py")
        self.write("service.json", self.description)
        self.assertEqual(self.shell(self.first_finding("open-list")["asCheck"]).returncode, 1)

    def test_a_flawless_service_has_no_finding(self):
        self.assertEqual(self.fuzz(0, "--target", "service.json", seconds=30), {})
        self.assertLessEqual({"submit", "poll", "cancel"}, set(self.report["runs"][0]["accepted"]))

    def test_a_second_tenant_who_is_refused_everything_proves_nothing(self):
        self.description["env"] = {"RUNNER_TOKENS": "{token.a},not-{token.b}"}
        self.write("service.json", self.description)
        self.fuzz(3, "--target", "service.json")
        self.assertIn("an ordinary job of tenant b did not work", self.report["errors"])

    def test_an_interrupt_ends_a_round_and_keeps_the_results(self):
        with subprocess.Popen(self.command("--target", "service.json", "--seconds", "3600"),
                              cwd=self.scratch, stdout=subprocess.DEVNULL) as campaign:
            wait_until(lambda: list(self.scratch.glob("out/corpus/service/inputs/*")), 240)
            campaign.terminate()
            self.assertEqual(campaign.wait(20), 3)
        self.load()
        self.assertTrue(self.report["interrupted"])

    def test_an_mcp_tool_gives_its_job_the_network(self):
        done = self.sandproof("init", "--ci", "none", "--mcp", "--", "node",
                              SERVICES / "mcp_server.cjs", RECIPE, env=runtimes.environment())
        self.assertEqual(done.returncode, 0, done.stderr)
        findings = self.fuzz(1, "--plan", "sandproof.json", "--findings", "1", seconds=240,
                             env=os.environ | runtimes.environment())
        self.assertEqual([edit["at"] for finding in findings.values()
                          for edit in self.steps_of(finding)[0]["edits"]], ["/network"])


class Afterwards(ServiceTest):
    def test_the_curl_lines_show_the_fault_on_a_service_that_was_started_by_hand(self):
        finding = self.first_finding("any-tenant")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        service = subprocess.Popen(
            [installed() / "share/sandproof/twins/parts/flawed_service.py", str(port),
             installed() / "libexec/sandproof/launchers/bwrap-hardened", "any-tenant"],
            env={"RUNNER_TOKENS": "made-up-a,made-up-b"}, stderr=subprocess.DEVNULL)
        self.addCleanup(service.wait)
        self.addCleanup(service.kill)
        wait_until(lambda: not subprocess.run([need_tool("curl"), "-s", f"127.0.0.1:{port}"],
                                              capture_output=True, env={}).returncode)
        need_tool("jq")
        lines = [*finding["curl"][:-1], "sleep 3; echo", finding["curl"][-1]]
        said = subprocess.check_output(
            ["bash", "-ec", "\n".join(lines)], cwd=self.scratch, text=True,
            env={"PORT": str(port), "TOKEN_A": "made-up-a", "TOKEN_B": "made-up-b"})
        self.assertIn("spinputa", said.splitlines()[-1])

    def test_the_nightly_jobs_keep_a_finding_until_a_baseline_accepts_it(self):
        self.description["settings"] = {"flaw": "tokens-logged"}
        self.write("service.json", self.description)
        self.sandproof("init", "--ci", "none", "--target", "service.json")
        for service in ("github", "gitlab"):
            self.assertEqual(self.sandproof("init", "--ci", service, "--fuzz").returncode, 0)
        environment = os.environ | {"PATH": f"{installed()}/bin:{os.environ['PATH']}"}

        workflow = (self.scratch / ".github/workflows/sandproof-fuzz.yml").read_text()
        given = yaml.safe_load(workflow)["jobs"]["fuzz"]["steps"][-1]["with"]
        inputs = yaml.safe_load((SOURCE / "action.yml").read_text())["inputs"]
        self.assertLessEqual(set(given), set(inputs))
        action = SOURCE / "packaging/action.sh"
        done = subprocess.run([action], cwd=self.scratch, env=environment | {
            "INPUT_PLAN": given["plan"], "INPUT_FUZZ_SECONDS": "3", "INPUT_OUT": "out",
            "INPUT_CORPUS": inputs["corpus"]["default"], "GITHUB_OUTPUT": "output",
            "GITHUB_STEP_SUMMARY": "summary"}, capture_output=True)
        self.assertEqual(done.returncode, 1, done)
        self.assertTrue(os.listdir(self.scratch / "sandproof-corpus/service/failing"))

        job = yaml.safe_load((self.scratch / "sandproof-fuzz.gitlab-ci.yml").read_text())
        script = "\n".join(job["sandproof-fuzz"]["script"]).replace("1800", "3")
        report = self.scratch / "sandproof-fuzz-report/fuzz.json"
        for status in (1, 0):
            done = subprocess.run(["sh", "-ec", script], cwd=self.scratch, env=environment,
                                  capture_output=True)
            self.assertEqual(done.returncode, status, done)
            shutil.copy(report, self.scratch / "sandproof.fuzz-baseline.json")
        self.assertTrue(json.loads(report.read_text())["runs"][0]["findings"][0]["known"])
