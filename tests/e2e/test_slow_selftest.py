"""Every check catches its twin, and the built-in broker holds all that applies."""

import os

from campaigns import CampaignTest


class Everything(CampaignTest):
    def test_the_built_in_broker_holds_with_no_waiver(self):
        for ordinary in (False, True):
            result = self.campaign(ordinary=ordinary)
            self.assertEqual((result.status, result.having("waived")), (0, set()), result)
            if os.geteuid() == 0 and not ordinary:
                self.assertGreaterEqual(len(result.having("held")), 150, result)

    def test_every_check_catches_its_twin(self):
        """The twins that are slow to start are in test_quiet_machine."""
        process = self.sandproof("selftest", "--skip", "*.latency", timeout=800)
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
