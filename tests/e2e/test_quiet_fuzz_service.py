"""A finding is minimised within a time, so only an idle machine is sure to get the shortest."""

import shutil

from test_fuzz_service import ServiceTest
from test_services import SERVICES


class Shortest(ServiceTest):
    def test_a_death_and_a_refused_request_that_runs_are_found(self):
        self.description["command"][0] = str(SERVICES / "fragile.py")
        self.write("service.json", self.description)
        for flaw, title in (("dies", "the service died"),
                            ("checks-late", "a request that was refused ran")):
            with self.subTest(flaw):
                shutil.rmtree(self.scratch / "out", ignore_errors=True)
                finding = self.first_finding(flaw)
                self.assertEqual(finding["title"], title)
                self.assertEqual(len(self.steps_of(finding)), 1)
