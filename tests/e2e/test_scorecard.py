"""The published scorecard is what its data says, and leaves no failure of a recipe unexplained."""

import json
import sys
import unittest

from support import SOURCE

sys.path.insert(0, str(SOURCE / "scripts" / "lib"))
import scorecard_page  # noqa: E402

RESULTS = SOURCE / "results"


class Scorecard(unittest.TestCase):
    def setUp(self):
        self.columns = json.loads((RESULTS / "scorecard.json").read_text())["targets"]
        self.notes = json.loads((RESULTS / "notes.json").read_text())["notes"]

    def test_the_page_is_made_from_the_data(self):
        self.assertEqual((RESULTS / "README.md").read_text(),
                         scorecard_page.render(self.columns, self.notes))

    def test_every_failure_of_a_hardened_target_has_its_note(self):
        self.assertEqual(scorecard_page.unexplained(self.columns, self.notes), [])
        self.assertNotEqual(scorecard_page.unexplained(self.columns, []), [])
