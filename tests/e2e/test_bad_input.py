"""A bad plan, target, flag or name gets exit 2 and one line. A file saved another way works."""

import json

from campaigns import CampaignTest

PLAN = {"format": 1, "name": "Prüfung ✓", "limits": {"memoryMb": 128},
        "waivers": [{"check": "env.inherit", "reason": "café"}]}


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
                               ('{"format": 2}', '"format" must be 1')]:
            with self.subTest(cause):
                self.write("plan.json", content)
                self.assertRefused(["run", "--plan", "plan.json"], cause)
        self.assertRefused(["run", "--plan", "/dev/zero"], "larger than the limit")

    def test_a_command_may_not_use_a_limit_that_the_plan_does_not_promise(self):
        self.write("plan.json", {"format": 1, "limits": {"wallMs": None}})
        self.assertRefused(["run", "--plan", "plan.json", "--", "timeout", "{wallMs}"], "null")


class EverydayFiles(CampaignTest):
    def test_a_plan_and_a_target_give_the_same_result_however_they_were_saved(self):
        forms = {
            "plain": lambda text: text.encode(),
            "mark": lambda text: text.encode("utf-8-sig"),
            "crlf": lambda text: text.replace("\n", "\r\n").encode(),
            "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
            "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
            "utf-16 unmarked": lambda text: text.encode("utf-16-le"),
        }
        seen = []
        for (name, encode), locale in zip(forms.items(), ["C", "tr_TR.UTF-8", "de_DE"] * 2):
            files = [self.write(f"my földer/{name} {kind}.json",
                                encode(json.dumps(content, indent="\t", ensure_ascii=False)))
                     for kind, content in (("plan", PLAN), ("target", {"format": 1, "name": "ü",
                                                                       "command": ["env"]}))]
            result = self.campaign(None, "env.inherit", *files, env={"LC_ALL": locale})
            seen.append((result.status, result.verdicts, result.report["plan"]["digest"],
                         result.report["plan"]["name"], result.report["target"]["name"]))
        self.assertEqual(seen[0][:2], (0, {"env.inherit": "waived"}))
        self.assertEqual(seen[0][3:], ("Prüfung ✓", "ü"))
        self.assertEqual(seen, [seen[0]] * len(forms))
