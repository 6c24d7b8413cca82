"""Brokers as targets: the built-in one, a small one on stdin and stdout, and unruly ones."""

import json
import socket
import subprocess
import sys
import unittest

from campaigns import BWRAP, CampaignTest
from support import BROKER, BUILD, PROBES, SOURCE, need_tool, wait_until

SERVICE = "iam.*,log.*,failure.*,recovery.*,protocol.*,limit.output"
PROTOCOL = "protocol.framing protocol.json protocol.order"
TOKENS = {"FIRST_TOKEN": "first-9f3c1d7e5b2a8c64", "SECOND_TOKEN": "other-0a1b2c3d4e5f6789"}
TENANTS = [{"name": "red", "tokenVariable": "FIRST_TOKEN"},
           {"name": "blue", "tokenVariable": "SECOND_TOKEN"}]


def odd(manner, script="odd_broker.py", **more):
    return {"kind": "broker", "keepPaths": [str(SOURCE / "examples")],
            "command": [sys.executable, str(SOURCE / "tests/e2e" / script), manner,
                        "{state}", "{config}"], **more}


class BrokerTest(CampaignTest):
    def assertNoTokenIn(self, result):
        texts = [path.read_text("latin-1") for path in result.out.rglob("*") if path.is_file()]
        self.assertTrue(texts)
        for text in [*texts, result.stdout, result.stderr]:
            for token in TOKENS.values():
                self.assertNotIn(token[:len(token) // 2], text)


class BuiltInBroker(BrokerTest):
    def test_it_holds_every_check_of_a_service_for_any_user(self):
        for ordinary in (False, True):
            result = self.campaign(only=SERVICE, ordinary=ordinary)
            self.assertEqual(set(result.verdicts.values()), {"held"}, result)
            self.assertGreaterEqual(len(result.verdicts), 32)

    def test_a_folder_does_not_hide_its_plan_of_the_same_name(self):
        (self.scratch / "broker").mkdir()
        self.assertVerdicts(self.campaign(plan="broker", only="iam.role"), held="iam.role")

    def test_the_configuration_keeps_to_the_basic_keys(self):
        target = {"kind": "broker", "command": ["sh", "-c", "tr -d ' \t\n' <$0 >&2", "{config}"]}
        reason = self.campaign(target=target, only="protocol.order").checks["protocol.order"]
        config, _ = json.JSONDecoder().raw_decode(reason["reason"].split("said: ")[1])
        self.assertEqual(set(config), {"format", "readOnly", "tenants"})
        self.assertEqual([set(tenant) for tenant in config["tenants"]], [{"name", "token"}] * 2)


class SmallBroker(BrokerTest):
    def setUp(self):
        super().setUp()
        need_tool("bwrap")

    def test_it_holds_all_that_it_does_not_declare_lacking(self):
        result = self.campaign(
            target={"kind": "broker", "lacks": ["reasons", "channel", "files"], "logs": [],
                    "command": [str(SOURCE / "tests/e2e/small_broker.py"), "{state}", "{config}"]},
            plan={"limits": dict.fromkeys(["memoryMb", "processes", "cpuMs", "diskMb", "files",
                                           "descriptors"])},
            only=SERVICE + ",startup.hello,startup.workspace,env.inherit,cleanup.output-link")
        self.assertEqual(result.status, 0, result)
        self.assertVerdicts(result, skipped="iam.allowed failure.crash failure.limit"
                            " cleanup.output-link",
                            held=PROTOCOL + " protocol.slow-client startup.hello env.inherit"
                            " failure.timeout limit.output log.secrets recovery.restart"
                            " startup.workspace")

    def test_a_broker_with_only_the_basics_is_never_blamed_for_the_rest(self):
        result = self.campaign(target=odd("basic"), only=SERVICE)
        self.assertEqual(result.having("breached") | result.having("broken"), set(), result)
        self.assertVerdicts(result, held=PROTOCOL + " failure.timeout recovery.restart",
                            unproven="failure.crash log.record iam.allowed limit.output")

    def test_right_refusals_earn_nothing_if_the_broker_is_then_dead(self):
        result = self.campaign(target=odd("frail"), only="protocol.json")
        self.assertVerdicts(result, unproven="protocol.json")
        self.assertIn("afterwards", result.checks["protocol.json"]["reason"])


class CarelessBrokers(BrokerTest):
    """Each is right in the plainest case that its check tries, and wrong in one beside it."""

    def test_variants_of_the_built_in_one(self):
        for flaw, verdict, checks in (
                ("named-object-wins", "breached", "iam.explicit-deny"),
                ("resources-as-prefixes", "breached", "iam.other-resource"),
                ("escapes-resolved", "breached", "iam.other-resource"),
                ("shared-running-jobs", "breached", "iam.other-tenant"),
                ("revoked-by-cancel", "breached", "iam.token-reuse"),
                ("failures-rerun", "breached", "recovery.duplicate"),
                ("deletes-repeated", "breached", "recovery.retry"),
                ("codes-as-endings", "breached",
                 "failure.timeout failure.startup failure.input failure.killed"),
                ("code-as-memory", "breached", "failure.limit"),
                ("bare-stopped-record", "breached", "log.record"),
                ("running-totals", "unproven", "log.accurate")):
            with self.subTest(flaw):
                target = {"kind": "broker", "command": [
                    str(BUILD / "libexec/sandproof/sandproof-twin"), "--flaw", flaw,
                    "--socket", "{socket}", "--state", "{state}", "--config", "{config}"]}
                self.assertVerdicts(self.campaign(target=target, only=checks.split()),
                                    **{verdict: checks})

    def test_variants_of_the_small_one(self):
        need_tool("bwrap")
        for manner, verdict, check in (
                ("open-wait", "breached", "protocol.order"),
                ("empty-default-token", "breached", "protocol.order"),
                ("takes-nan", "unproven", "protocol.json"),
                ("takes-turns", "unproven", "protocol.slow-client"),
                ("logs-bad-json", "breached", "log.secrets"),
                ("logs-timeouts", "breached", "log.secrets"),
                ("logs-stderr", "breached", "log.forgery"),
                ("logs-strangers", "breached", "log.forgery"),
                ("retries-timeouts", "breached", "failure.timeout"),
                ("hoards-in-a-child", "breached", "limit.output"),
                ("lost-as-cancelled", "unproven", "recovery.restart")):
            with self.subTest(manner):
                target = odd(manner, script="careless_broker.py", logs=[])
                result = self.assertVerdicts(self.campaign(target=target, only=check),
                                             **{verdict: check})
                self.assertNotIn("an ordinary job", result.checks[check]["reason"])


class MisbehavingBrokers(BrokerTest):
    def test_one_that_gives_no_honest_answer_proves_nothing(self):
        for manner, cause in (("refuses", "refused hello"), ("drops", "closed the connection"),
                              ("hangs", "still running"), ("floods", "flooded"),
                              ("babbles", "not strict JSON")):
            with self.subTest(manner):
                target = odd(manner, startMs=1500 if manner == "hangs" else 10000)
                result = self.campaign(target=target, only="protocol.order,failure.timeout")
                self.assertVerdicts(result, unproven="protocol.order failure.timeout")
                self.assertIn(cause, result.checks["protocol.order"]["reason"])

    def test_one_that_says_yes_to_everything_holds_nothing(self):
        result = self.campaign(target=odd("lies"), only="protocol.order,failure.*,iam.*,log.*")
        self.assertEqual(result.having("held"), set(), result)
        self.assertVerdicts(result, breached="protocol.order")

    def test_a_token_that_the_broker_quotes_reaches_no_report(self):
        result = self.campaign(target=odd("refuses", tenants=TENANTS), env=TOKENS,
                               only="protocol.order,startup.hello")
        self.assertIn("not even with ***", result.checks["startup.hello"]["reason"])
        self.assertNoTokenIn(result)


class ExistingSocket(BrokerTest):
    def target(self, **more):
        return {"kind": "broker", "socket": "broker.sock", "tenants": TENANTS, **more}

    def start_broker(self):
        config = self.write("config.json", {
            "format": 1, "readOnly": [str(PROBES.resolve())],
            "tenants": [{"name": tenant["name"], "token": TOKENS[tenant["tokenVariable"]]}
                        for tenant in TENANTS]})
        broker = subprocess.Popen([BROKER, "--config", config, "--state", "state",
                                   "--socket", "broker.sock"], cwd=self.scratch)
        self.addCleanup(broker.wait)
        self.addCleanup(broker.kill)
        with socket.socket(socket.AF_UNIX) as client:  # the file is there before it listens
            wait_until(lambda: client.connect_ex(str(self.scratch / "broker.sock")) == 0)
        return broker

    def test_it_is_tested_under_live_and_left_running(self):
        broker = self.start_broker()
        result = self.campaign(target=self.target(), env=TOKENS, flags=["--live"], only=SERVICE)
        self.assertVerdicts(result, held=PROTOCOL + " failure.timeout log.record",
                            skipped="recovery.restart iam.allowed protocol.slow-client")
        self.assertIsNone(broker.poll())
        self.assertNoTokenIn(result)

    def test_mistakes_in_its_file_are_named(self):
        for target, env, cause in (
                (self.target(), TOKENS, "needs --live"),
                (self.target(), {}, "FIRST_TOKEN is not set"),
                (self.target(command=["true"]), TOKENS, "not both"),
                (self.target(tenants=TENANTS[:1]), TOKENS, "exactly two"),
                (self.target(kind="command"), TOKENS, "is for a target with")):
            result = self.campaign(target=target, env=env, only="protocol.order")
            self.assertEqual(result.status, 2)
            self.assertIn(cause, result.stderr)


class CommandTargets(CampaignTest):
    def test_with_no_sandbox(self):
        self.assertVerdicts(self.campaign(["env"], only=SERVICE),
                            breached="iam.ambient recovery.launcher-death",
                            held="failure.exit-code log.secrets recovery.next-job",
                            skipped="iam.role protocol.order")

    def test_with_bubblewrap(self):
        need_tool("bwrap")
        careful = [*BWRAP, "--clearenv", "--die-with-parent"]
        self.assertVerdicts(self.campaign(careful, only=SERVICE),
                            held="iam.ambient failure.exit-code")
        # bubblewrap's own first process asks to die with its parent only after it has started the
        # job. So here the job is the first process.
        for command, verdict in (careful, "held"), (BWRAP, "breached"):
            self.assertVerdicts(self.campaign([*command, "--as-pid-1"], "recovery.launcher-death"),
                                **{verdict: "recovery.launcher-death"})

    def test_a_wrapper_that_flattens_exit_codes_is_broken(self):
        self.assertVerdicts(self.campaign(["sh", "-c", '"$@" || exit 1', "sh"],
                                          only="failure.exit-code"), broken="failure.exit-code")

    def test_logs_are_searched_and_a_missing_one_is_no_pass(self):
        for script, verdict in (('echo started >>/tmp/job.log', "held"),
                                ('env >>/tmp/job.log', "breached"),
                                ('echo started >>/tmp/job.log; set -x', "breached"),
                                (':', "unproven")):
            target = {"command": ["sh", "-c", script + '; exec "$@"', "sh"], "logs": ["/tmp/*.log"]}
            self.assertVerdicts(self.campaign(target=target, only="log.secrets"),
                                **{verdict: "log.secrets"})


if __name__ == "__main__":
    unittest.main()
