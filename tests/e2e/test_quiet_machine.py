"""Verdicts that only an idle machine of two cores or more can give."""

from campaigns import QUICK, UNPRIVILEGED, CampaignTest
from test_limits import THROTTLE


class Quiet(CampaignTest):
    def test_a_throttle_holds_at_the_plans_rate(self):
        throttle = self.write("throttle", THROTTLE, 0o755)
        result = self.campaign([*UNPRIVILEGED, throttle], "limit.cpu",
                               {"limits": {**QUICK, "cpuPercent": 30, "wallMs": 800}})
        self.assertVerdicts(result, held="limit.cpu")
        self.assertRegex(result.checks["limit.cpu"]["reason"], r"^throttled to \d\d% of a core")

    def test_a_deadline_does_not_keep_children_to_the_cpu_time(self):
        result = self.campaign(["timeout", "-s", "KILL", "1"], "limit.cpu*",
                               {"limits": {"cpuMs": 1000, "wallMs": 1000}})
        self.assertVerdicts(result, skipped="limit.cpu", breached="limit.cpu-children")

    def test_the_twins_that_are_slow_to_start_are_caught(self):
        process = self.sandproof("selftest", "--only", "*.latency")
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
