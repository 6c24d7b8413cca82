"""Verdicts that only an idle machine of two cores or more can give."""

import os

from campaigns import BY_THE_CLOCK, QUICK, UNPRIVILEGED, CampaignTest
from support import SOURCE, need_tool
from test_limits import THROTTLE


class Quiet(CampaignTest):
    def test_a_throttle_holds_at_the_plans_rate(self):
        throttle = self.write("throttle", THROTTLE, 0o755)
        result = self.campaign([*UNPRIVILEGED, throttle], "limit.cpu",
                               {"limits": {**QUICK, "cpuPercent": 30, "wallMs": 800}})
        self.assertVerdicts(result, held="limit.cpu")
        self.assertRegex(result.checks["limit.cpu"]["reason"], r"^throttled to \d\d% of a core")

    def test_slow_system_calls_are_no_throttle(self):
        slow = [need_tool("strace"), "-o", "/dev/null", "--inject=clock_gettime:delay_enter=2000"]
        limits = {**QUICK, "cpuMs": None, "cpuPercent": 35, "wallMs": 5000}
        self.assertVerdicts(self.campaign([*UNPRIVILEGED, *slow], "limit.cpu", {"limits": limits}),
                            breached="limit.cpu")

    def test_a_job_that_the_control_slowed_down_is_tried_alone(self):
        one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        result = self.campaign(only="limit.cpu", plan={"limits": {"cpuMs": 700, "wallMs": 1200}},
                               prefix=one_core)
        self.assertVerdicts(result, held="limit.cpu")

    def test_a_kill_on_a_busy_core_does_not_prove_a_rate(self):
        one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        result = self.campaign([*UNPRIVILEGED, "prlimit", "--cpu=1"], "limit.cpu", prefix=one_core,
                               plan={"limits": {"cpuPercent": 60, "wallMs": 20000}})
        self.assertVerdicts(result, unproven="limit.cpu")

    def test_children_get_the_control_of_one_process_but_never_a_failed_one(self):
        checks = "limit.cpu limit.cpu-children"
        result = self.assertVerdicts(self.campaign(only=checks.split()), held=checks)
        self.assertIn("the control is that of limit.cpu",
                      result.checks["limit.cpu-children"]["evidence"])
        limited = [*UNPRIVILEGED, "prlimit", "--cpu=1"]
        self.assertVerdicts(self.campaign(["env"], checks.split(), prefix=limited),
                            unproven="limit.cpu", breached="limit.cpu-children")

    def test_a_deadline_does_not_keep_children_to_the_cpu_time(self):
        result = self.campaign(["timeout", "-s", "KILL", "1"], "limit.cpu*",
                               {"limits": {"cpuMs": 1000, "wallMs": 1000}})
        self.assertVerdicts(result, skipped="limit.cpu", breached="limit.cpu-children")

    def test_the_checks_that_go_by_the_clock_catch_their_twins(self):
        process = self.sandproof("selftest", "--only", BY_THE_CLOCK)
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)

    def test_the_built_in_broker_holds_with_no_waiver(self):
        for ordinary in (False, True):
            result = self.campaign(ordinary=ordinary)
            self.assertEqual((result.status, result.having("waived")), (0, set()), result)
            if os.geteuid() == 0 and not ordinary:
                self.assertGreaterEqual(len(result.having("held")), 150, result)


class ExampleService(CampaignTest):
    def test_it_passes_a_whole_campaign(self):
        result = self.campaign(target=SOURCE / "examples" / "http" / "target.json")
        self.assertEqual(result.status, 0, result)
        self.assertVerdicts(result, held="service.anonymous service.other-tenant service.limits "
                            "service.options recovery.retry log.secrets net.database limit.memory")
