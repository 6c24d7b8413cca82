"""Services of other shapes: sessions over TLS, MCP with its own library, and the known APIs."""

import json
import subprocess

import runtimes
from campaigns import CampaignTest
from support import SOURCE, need_tool

SERVICES = SOURCE / "tests" / "e2e" / "services"
RECIPE = "{libexec}/launchers/bwrap-hardened"
PLAN = SOURCE / "examples" / "http" / "plan.json"
TOKENS = dict.fromkeys(("JUDGE0_TOKEN", "DIFY_SANDBOX_KEY", "E2B_API_KEY"), "made-up-0123456789")


class Sessions(CampaignTest):
    """It is in JavaScript, takes shell scripts as files, and streams JSON lines."""

    def target_with(self, bug):
        subprocess.run([need_tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=sessions", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", "server.key", "-out",
                        "server.pem"], cwd=self.scratch, check=True, capture_output=True)
        target = json.loads((SERVICES / "sessions.json").read_text())
        target["command"] = [need_tool("node"), str(SERVICES / "sessions.cjs"), "{port}",
                             str(self.scratch), RECIPE, bug]
        return target

    def run_with(self, bug, only):
        return self.campaign(target=self.target_with(bug), only=only, plan=PLAN)

    def test_the_fuzzer_finds_a_field_of_the_session_that_only_it_tries(self):
        done = self.sandproof("fuzz", "--plan", PLAN, "--seconds", "200", "--findings", "1",
                              "--out", "out", "--target",
                              self.write("target.json", self.target_with("session-truthy")))
        self.assertEqual(done.returncode, 1, done)
        self.assertRegex(done.stdout, r'a: before, job 0, with \[\{"at":"\?online","to":"?1"?\}\]')

    def test_it_holds_without_a_bug(self):
        checks = "service.anonymous service.other-tenant service.job-ids log.secrets"
        self.assertVerdicts(self.run_with("none", checks.split()), held=checks)

    def test_each_bug_is_caught(self):
        for bug, check in (("key-prefix", "service.anonymous"), ("error-config", "service.errors"),
                           ("delete-owner", "service.other-tenant"),
                           ("profile-net", "service.options"), ("log-throttled", "log.secrets"),
                           ("session-net", "service.options"),
                           ("name-strip", "service.file-names"),
                           ("share-counter", "service.job-ids")):
            with self.subTest(bug):
                self.assertVerdicts(self.run_with(bug, check), breached=check)


class Mcp(CampaignTest):
    def draft(self, *arguments):
        process = self.sandproof("init", "--ci", "none", "--mcp", *arguments,
                                 env=runtimes.environment())
        self.assertEqual(process.returncode, 0, process.stderr)
        return self.scratch / "sandproof.target.json"

    def check(self, target):
        result = self.campaign(target=target, env=runtimes.environment(),
                               only="env.inherit,net.database,timeout.sleep,service.options")
        self.assertVerdicts(result, held="env.inherit net.database timeout.sleep",
                            breached="service.options")
        self.assertIn("/network set to true", result.checks["service.options"]["reason"])

    def test_on_stdio(self):
        self.check(self.draft("--", "node", SERVICES / "mcp_server.cjs", RECIPE))

    def test_over_http(self):
        self.check(self.draft("--url", "http://127.0.0.1:{port}/mcp", "--", "node",
                              SERVICES / "mcp_server.cjs", RECIPE, "{port}"))

    def test_real_servers_of_the_older_revision_have_no_sandbox(self):
        for target in ("mcp-code-runner", "mcp-commands"):
            with self.subTest(target):
                result = self.campaign(target=target, only="file.home-secrets,net.database",
                                       env=runtimes.environment())
                self.assertVerdicts(result, breached="file.home-secrets net.database")


class KnownServices(CampaignTest):
    def run_on(self, name, only):
        return self.campaign([SERVICES / "stand_in.py", "{port}", RECIPE, name], only, PLAN, name,
                             env=TOKENS)

    def test_each_gives_verdicts_with_the_probes_that_can_run(self):
        for name, probes in (("judge0", "native"), ("snekbox", "native"), ("e2b", "native"),
                             ("dify-sandbox", "python")):
            with self.subTest(name):
                result = self.run_on(name, "env.inherit,net.database,startup.hello")
                self.assertVerdicts(result, held="env.inherit net.database startup.hello")
                self.assertEqual(result.report["target"]["probes"], probes)

    def test_small_caps_leave_most_checks_a_verdict(self):
        result = self.run_on("piston", "env.*,fd.*,file.*,net.*,proc.*,runtime.*,cleanup.*,"
                             "timeout.*,limit.memory*,startup.hello")
        self.assertEqual(result.having("breached") | result.having("broken"), set(), result)
        self.assertGreaterEqual(len(result.having("held")), 40, result)
