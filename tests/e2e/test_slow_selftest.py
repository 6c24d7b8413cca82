"""Every check catches its twin. Those that go by the clock do so in test_quiet_machine."""

from campaigns import BY_THE_CLOCK, CampaignTest


class Everything(CampaignTest):
    def test_every_check_catches_its_twin(self):
        process = self.sandproof("selftest", "--skip", BY_THE_CLOCK, timeout=800)
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
