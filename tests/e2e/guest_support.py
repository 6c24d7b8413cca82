"""Runs a test module inside the test guest, if it imports load_tests from here.

The tests marked `on_request` take long, and run only with SANDPROOF_LONG=1.
"""

import os
import subprocess
import unittest

from support import BUILD, SOURCE

INSIDE = bool(os.environ.get("SANDPROOF_GUEST"))
LONG = os.environ.get("SANDPROOF_LONG", "")

on_request = unittest.skipUnless(LONG, "runs only with SANDPROOF_LONG=1")


def load_tests(loader, tests, pattern):
    if INSIDE:
        return tests
    module = next(type(test).__module__ for suite in tests for test in suite)

    def in_the_guest():
        subprocess.run([SOURCE / "scripts" / "guest", "env", "--chdir=tests/e2e", "CI=true",
                        f"SANDPROOF_LONG={LONG}", "python3", "-m", "unittest", "-v", module],
                       env={**os.environ, "SANDPROOF_BUILD": str(BUILD)}, check=True)

    return unittest.TestSuite([unittest.FunctionTestCase(in_the_guest)])
