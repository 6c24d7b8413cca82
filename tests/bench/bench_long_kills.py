"""Kills the broker 10,000 times under load. No acknowledged job may be lost or run twice.
With BENCH_SECONDS set, it stops killing after that long."""

import importlib
import os
import sys
import unittest

from timing import BUILD, SOURCE

if __name__ == "__main__":
    os.environ["SANDPROOF_BUILD"] = str(BUILD)
    sys.path.insert(0, str(SOURCE / "tests" / "e2e"))
    tests = importlib.import_module("test_slow_broker_kills")
    tests.Kills.kills, tests.Kills.mean_life = 10000, 0.03
    tests.Kills.seconds = float(os.environ.get("BENCH_SECONDS", "inf"))
    unittest.main(tests)
