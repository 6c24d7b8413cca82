"""A bad plan, target, flag or name gets exit 2 and one line. A file saved another way works."""

import json

from broker_client import SYSTEM, Broker, tenant_named
from broker_support import CHANNEL, ROOMY, python
from campaigns import CampaignTest
from support import BROKER, SOURCE

PLAN = {"format": 1, "name": "Prüfung ✓", "limits": {"memoryMb": 128},
        "waivers": [{"check": "env.inherit", "reason": "café"}]}
FORMS = {
    "plain": lambda text: text.encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
}


class BadInput(CampaignTest):
    def assertRefused(self, arguments, *parts):
        process = self.sandproof(*arguments)
        self.assertEqual(process.returncode, 2, process)
        self.assertEqual(len(process.stderr.splitlines()), 1, process.stderr)
        for part in parts:
            self.assertIn(part, process.stderr)
        self.assertFalse((self.scratch / "results").exists())

    def test_flags_and_names_get_the_nearest_spelling(self):
        for arguments, part in [
                (["run", "--pan", "x"], "did you mean --plan?"),
                (["run", "--only", "env.inherti"], 'did you mean "env.inherit"?'),
                (["run", "--only", "env.*,nothing.*"], 'no check matches "nothing.*"'),
                (["run", "--only", ","], "names no check"),
                (["run", "--only"], "needs a value"),
                (["run", "--repeat", "0"], "from 1 to"),
                (["run", "--target", "brokr"], 'did you mean "broker"?'),
                (["run", "--target", "broker", "--", "env"], "not both"),
                (["run", "bwrap"], "a command goes after --"),
                (["run", "--"], "no command after --"),
                (["run", "--", "bwrap", "--ro-bind", "{probe}", "x"], "did you mean {probes}?"),
                (["run", "--plan", "absent.json"], "absent.json: No such file"),
                (["explain", "limit.memroy"], 'did you mean "limit.memory"?'),
                (["rnu"], 'did you mean "run"?')]:
            with self.subTest(arguments):
                self.assertRefused(arguments, part)

    def test_a_bad_plan_is_refused_with_its_place_and_cause(self):
        for body, place, cause in [
                ('"limits": {"memroyMb": 1}', "2:12", 'did you mean "memoryMb"?'),
                ('"Limits": {}', "2:1", 'did you mean "limits"?'),
                ('"memoryMb": 1', "2:1", 'it belongs inside "limits"'),
                ('"limits": {"memoryMb": "256MB"}', "2:12", "without quotes or a unit"),
                ('"limits": {"memoryMb": 0}', "2:12", "from 1 to"),
                ('"limits": {"memoryMb": 1.5}', "2:12", "a whole number"),
                ('"name": "a",', "2:12", "trailing comma"),
                ('// why\n"name": "a"', "2:1", "no comments"),
                ('"name": "a", "name": "b"', "2:14", "appears twice"),
                ('"require": ["net.imsd"]', "2:13", 'did you mean "net.imds"?'),
                ('"waivers": [{"check": "fd.high"}]', "2:13", '"reason" is missing'),
                ('"waivers": [{"check": "fd.high", "reason": " "}]', "2:34", "may not be empty"),
                ('"waivers": [{"check": "fd.high", "reason": "r", "until": "2027-02-30"}]',
                 "2:49", "YYYY-MM-DD"),
                ('"allow": {"destinations": ["192.0.2.0/24:80"]}', "2:28", "one HOST:PORT"),
                ('"allow": {"paths": ["data"]}', "2:21", "must be absolute")]:
            with self.subTest(body):
                self.write("plan.json", '{"format": 1,\n' + body + "}")
                self.assertRefused(["run", "--plan", "plan.json"], f"plan.json:{place}: ", cause)

    def test_files_beyond_the_limits_are_refused(self):
        for content, cause in [("", "empty"), ("[" * 100000, "nested more than 32 deep"),
                               (" " * (9 << 20), "larger than the limit of 8 MiB"),
                               (json.dumps({str(key): 0 for key in range(257)}), "256"),
                               (json.dumps({"require": [0] * 200001}), "too many values"),
                               ('{"format": 2}', '"format" must be 1')]:
            with self.subTest(cause):
                self.write("plan.json", content)
                self.assertRefused(["run", "--plan", "plan.json"], cause)
        self.assertRefused(["run", "--plan", "/dev/zero"], "larger than the limit")

    def test_too_many_checks_are_refused_before_any_is_read(self):
        (self.scratch / "checks").mkdir()
        for number in range(10001):
            (self.scratch / "checks" / f"{number}.json").touch()
        self.assertRefused(["run", "--checks", "checks"], "more than 10000 checks")

    def test_a_target_a_check_and_a_baseline_are_refused_with_place_and_cause(self):
        for flag, given in (("--target", "bad/a.json"), ("--checks", "bad"),
                            ("--baseline", "bad/a.json")):
            for body, cause in (('"name": "a",', "trailing comma"), ("// why\n", "no comments"),
                                ('"Checks": []', "checks" if flag == "--baseline" else '"Checks"')):
                with self.subTest(flag=flag, body=body):
                    self.write("bad/a.json", '{"format": 1,\n' + body + "}")
                    self.assertRefused(["run", flag, given], "a.json:", cause)

    def test_a_command_may_not_use_a_limit_that_the_plan_does_not_promise(self):
        self.write("plan.json", {"format": 1, "limits": {"wallMs": None}})
        self.assertRefused(["run", "--plan", "plan.json", "--", "timeout", "{wallMs}"], "null")


class EverydayFiles(CampaignTest):
    def saved_each_way(self, **contents):
        """Yields the paths of these JSON values, saved in one way, and a locale to read them in."""
        for (name, encode), locale in zip(FORMS.items(), ["C", "tr_TR.UTF-8", "de_DE"] * 2):
            yield [self.write(f"my földer/{name}/{kind}/ä b.json",
                              encode(json.dumps(content, indent="\t", ensure_ascii=False)))
                   for kind, content in contents.items()], {"LC_ALL": locale}

    def test_a_plan_and_a_target_give_the_same_result_however_they_were_saved(self):
        seen = []
        for files, locale in self.saved_each_way(
                plan=PLAN, target={"format": 1, "name": "ü", "command": ["env"]}):
            result = self.campaign(None, "env.inherit", *files, env=locale)
            seen.append((result.status, result.verdicts, result.report["plan"]["digest"],
                         result.report["plan"]["name"], result.report["target"]["name"]))
        self.assertEqual(seen[0][:2], (0, {"env.inherit": "waived"}))
        self.assertEqual(seen[0][3:], ("Prüfung ✓", "ü"))
        self.assertEqual(seen, [seen[0]] * len(FORMS))

    def test_so_do_a_check_and_a_baseline(self):
        check = {**json.loads((SOURCE / "corpora/checks/isolation/env.inherit.json").read_text()),
                 "id": "mine", "title": "Prüfung ✓"}
        baseline = {"format": 1, "checks": [{"id": "mine", "verdict": "breached", "reason": "é"}]}
        for (own, old), locale in self.saved_each_way(check=check, baseline=baseline):
            result = self.campaign(["env"], "mine", env=locale,
                                   flags=["--checks", own.parent, "--baseline", old])
            self.assertEqual((result.status, result.verdicts), (0, {"mine": "breached"}), result)
            self.assertEqual(result.checks["mine"]["title"], "Prüfung ✓")

    def test_so_does_a_brokers_policy(self):
        policy = {"Statement": {"Effect": "Allow", "Action": "s3:GetObject",
                                "Resource": "arn:aws:s3:::b/ü*"}}
        config = {"format": 1, "readOnly": SYSTEM, "limits": ROOMY,
                  "tenants": [tenant_named("a", policy=policy)]}
        job = python(CHANNEL + 'print(s3("GetObject", "\\xfc1"), s3("GetObject", "u1"))')
        broker = Broker(BROKER, self.scratch, {})
        self.addCleanup(broker.kill)
        for (path,), locale in self.saved_each_way(config=config):
            broker.kill()
            broker.command[-1], broker.popen = str(path), {"env": locale}
            broker.start()
            self.assertEqual(broker.connect().run(job, jobId=str(path))["stdout"],
                             "unavailable denied\n")
