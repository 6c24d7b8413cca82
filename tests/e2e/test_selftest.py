"""The catalogue is whole, and selftest fails when a check cannot."""

import json

from campaigns import BWRAP, CampaignTest
from support import SOURCE

TWINS = [json.loads(path.read_text())["twin"] for path in (SOURCE / "corpora/twins").glob("*.json")]


class Catalogue(CampaignTest):
    def test_every_check_has_references_and_a_twin(self):
        checks = json.loads(self.sandproof("list", "--json").stdout)["checks"]
        self.assertGreaterEqual(len(checks), 128)
        self.assertGreaterEqual(len({check["area"] for check in checks}), 14)
        self.assertEqual({check["id"] for check in checks},
                         {id for twin in TWINS for id in twin["catches"]})
        for check in checks:
            self.assertTrue(all(check["references"].values()), check["id"])

    def test_twenty_public_failures_have_a_twin(self):
        self.assertGreaterEqual(len({twin["report"] for twin in TWINS if "report" in twin}), 20)


class Selftest(CampaignTest):
    def try_twin(self, command, *flags, **twin):
        self.write("twins/own.json", {"format": 1, "command": command,
                                      "twin": {"catches": ["env.inherit"], **twin}})
        return self.sandproof("selftest", "--only", "env.inherit", "--twins", "twins", *flags)

    def test_it_fails_for_a_twin_that_is_not_caught(self):
        self.assertEqual(self.try_twin(BWRAP).returncode, 0)
        for command in (BWRAP + ["--clearenv"], ["true"]):
            process = self.try_twin(command)
            self.assertEqual(process.returncode, 1)
            self.assertIn("own must be caught", process.stdout)

    def test_it_fails_for_a_twin_whose_base_has_the_flaw_too(self):
        process = self.try_twin(BWRAP, base="bwrap")
        self.assertEqual(process.returncode, 1)
        self.assertIn("own without its flaw must hold", process.stdout)

    def test_it_fails_for_a_check_without_a_twin(self):
        check = json.loads((SOURCE / "corpora/checks/isolation/fd.high.json").read_text())
        self.write("checks/own.json", {**check, "id": "own.check"})
        process = self.sandproof("selftest", "--checks", "checks", "--only", "own.check")
        self.assertEqual(process.returncode, 1)
        self.assertIn("it has no twin", process.stdout)
