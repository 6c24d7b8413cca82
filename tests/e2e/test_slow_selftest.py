"""Every check catches its twin, and the built-in broker holds all that applies."""

import os
import re

from campaigns import ATTEMPTS, CampaignTest, until_proven


class Everything(CampaignTest):
    def test_the_built_in_broker_holds_with_no_waiver(self):
        for ordinary in (False, True):
            result = until_proven(lambda: self.campaign(ordinary=ordinary))
            self.assertEqual((result.status, result.having("waived")), (0, set()), result)
            if os.geteuid() == 0 and not ordinary:
                self.assertLessEqual(len(result.having("skipped")), 8, result)

    def test_every_check_catches_its_twin(self):
        process = self.sandproof("selftest", timeout=800)

        # Noise may rightly leave a check unproven. Only those are tried again. The twins that are
        # slow to start are caught only while the machine is idle, so they get many more attempts.
        for attempt in range(1, 5 * ATTEMPTS):
            faults = [line for line in process.stdout.splitlines() if line.startswith("  !")]
            self.assertEqual([fault for fault in faults if "but was unproven" not in fault], [])
            rows = re.findall(r"^([a-z]\S+) .*\n(?: {8}.*\n)*  !", process.stdout, re.M)
            if not rows or (attempt >= ATTEMPTS and not all("latency" in row for row in rows)):
                break
            process = self.sandproof("selftest", "--only", ",".join(rows))
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
