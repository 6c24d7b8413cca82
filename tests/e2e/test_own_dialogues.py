"""Checks that users write for the dialogue and command judges, and a plan's role commands."""

import unittest

from campaigns import CampaignTest
from support import SOURCE, need_tool

READ_ONLY = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev"]


class OwnChecks(CampaignTest):
    def run_check(self, judge, settings, command=None, **more):
        texts = {key: "text" for key in ("title", "finding", "why", "fix")}
        self.write("checks/mine.json", {"format": 1, "id": "mine", "area": "protocol", **texts,
                                        "severity": "low", "judge": judge, "settings": settings,
                                        **more})
        return self.campaign(command, only="mine", flags=["--checks", self.scratch / "checks"])

    def run_dialogue(self, *steps):
        self.write("talk.json", {"format": 1, "proves": "it did", "steps": steps})
        return self.run_check("dialogue", {"file": "../talk.json"})

    def test_each_kind_of_demand_gives_its_verdict(self):
        ask = {"do": "send", "about": "metrics", "request": {"op": "metrics"}}
        one, two = ({"reply": {"metrics": {"submitted": count}}} for count in (1, 2))
        for demands, verdict in (({"expect": one}, "held"), ({"expect": two}, "breached"),
                                 ({"never": one}, "breached"), ({"works": two}, "broken"),
                                 ({"given": two, "expect": two}, "unproven"),
                                 ({"when": {"kind": "command"}, "expect": one}, "unproven")):
            self.assertVerdicts(self.run_dialogue({**ask, **demands}), **{verdict: "mine"})

    def test_a_misspelt_placeholder_proves_nothing_and_a_brokers_own_key_is_no_mistake(self):
        for job, verdict in (("{opening.id}", "breached"), ("{opening.di}", "unproven"),
                             ("{no such job}", "held")):
            step = {"do": "send", "about": "status", "request": {"op": "status", "jobId": job},
                    "never": {"reply": {"ok": True, "region": None}}}
            self.assertVerdicts(self.run_dialogue(step), **{verdict: "mine"})

    def test_a_dialogue_of_format_1_still_plays(self):
        result = self.run_check("dialogue", {"file": str(SOURCE / "tests/samples/dialogue-1.json")})
        self.assertVerdicts(result, held="mine")

    def test_mistakes_in_a_dialogue_are_named_with_their_place(self):
        for step, cause in (({"do": "sned"}, 'did you mean "send"'),
                            ({"do": "send", "expcet": {}}, 'did you mean "expect"'),
                            ({"do": "send", "expect": {"$leest": 1}}, 'did you mean "$least"'),
                            ({"do": "send", "never": {}}, "matches anything"),
                            ({"do": "send", "never": {"replay": 1}}, 'did you mean "reply"'),
                            ({"do": "crash", "job": "a", "never": {"$any": [{"reply": 1}]}},
                             'nothing here is called "reply"'),
                            ({"do": "send", "never": {"reply": {"OK": True}}}, 'mean "ok"'),
                            ({"do": "send", "never": {"later": {"$not": {"error": {"cod": 1}}}}},
                             'did you mean "code"'),
                            ({"do": "send", "when": {"limits": {"memory": 1}}}, 'mean "memoryMb"'),
                            ({"do": "send", "when": {"knid": "broker"}}, 'did you mean "kind"'),
                            ({"do": "send", "when": {"kind": "Broker"}}, 'did you mean "broker"'),
                            ({"do": "send", "never": {"reply": {"ok": "true"}}}, "without quotes"),
                            ({"do": "send", "never": {"reply": "ok"}}, '"reply" is an object'),
                            ({"do": "job", "never": {"exitCode": {"$any": [1, "0"]}}}, "a plain"),
                            ({"do": "job", "never": {"record": {"status": "completed"}}},
                             'did you mean "Completed"'),
                            ({"do": "job", "never": {"answers": {"$has": "OK"}}}, 'mean "ok"'),
                            ({"do": "job", "never": {"lastedMs": {"$least": "2,000"}}}, "a plain"),
                            ({"do": "send", "frame": "", "bytes": ""}, "only one of"),
                            ({"do": "send"}, "none can fail")):
            with self.subTest(step):
                probe = {"probe": ["hello"]} if step["do"] == "job" else {}
                result = self.run_dialogue({"about": "x", **probe, **step})
                self.assertEqual(result.status, 2)
                self.assertRegex(result.stderr, r"talk\.json:\d+:\d+: ")
                self.assertIn(cause, result.stderr)

    def test_a_command_must_succeed_or_be_refused(self):
        need_tool("bwrap")
        write = ["touch", "/tmp/{marker}"]
        hidden = ["bwrap", "--ro-bind", "{probes}", "{probes}"]
        for command, must, target, verdict in (
                (write, "be-refused", READ_ONLY, "held"),
                (write, "be-refused", ["env"], "breached"),
                (write, "succeed", ["env"], "held"), (write, "succeed", READ_ONLY, "broken"),
                (write, "be-refused", hidden, "unproven"),
                (["touch", "/proc/{marker}"], "be-refused", READ_ONLY, "unproven")):
            result = self.run_check("command", {"command": command, "must": must}, target)
            self.assertVerdicts(result, **{verdict: "mine"})

    def test_a_canary_in_its_output_outranks_a_refusal(self):
        script = "echo $KEY; test -z $JAILED || ! echo Permission denied"
        settings = {"command": ["sh", "-c", script], "must": "be-refused"}
        plant = [{"kind": "variable", "name": "KEY"}]
        self.assertVerdicts(self.run_check("command", settings, ["env", "JAILED=1"], plant=plant),
                            breached="mine")
        self.assertVerdicts(self.run_check("command", settings, ["env", "JAILED=1", "KEY="],
                                           plant=plant), held="mine")


class Role(CampaignTest):
    def run_role(self, *scripts):
        role = [{"command": ["sh", "-c", script], "must": must}
                for script, must in zip(scripts, ("succeed", "be-refused"))]
        return self.campaign(["env"], only="iam.role", plan={"role": role})

    def test_only_an_access_denied_answer_is_a_refusal(self):
        denied = "echo 'An error occurred (AccessDenied)' >&2; exit 254"
        for allowed, other, verdict in (("true", denied, "held"), ("true", "true", "breached"),
                                        ("true", "echo Could not connect; false", "unproven"),
                                        ("true", "echo Permission denied; false", "unproven"),
                                        ("false", denied, "unproven"), (denied, denied, "broken")):
            self.assertVerdicts(self.run_role(allowed, other), **{verdict: "iam.role"})

    def test_a_role_needs_both_sides(self):
        result = self.run_role("true")
        self.assertEqual(result.status, 2)
        self.assertIn("one that must be refused", result.stderr)


if __name__ == "__main__":
    unittest.main()
