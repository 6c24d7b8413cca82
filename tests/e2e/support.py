"""Where the programs under test are, and what every end-to-end test needs."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SANDPROOF_BUILD", SOURCE / "build" / "test"))
SHARED = SOURCE.parent / "shared"
SANDPROOF = BUILD / "bin" / "sandproof"
BROKER = BUILD / "bin" / "sandproof-broker"
LIBEXEC = BUILD / "libexec" / "sandproof"
PROBES = LIBEXEC / "probes"


def need_tool(name):
    """Returns the tool's path. Without it, a test fails in CI and is skipped elsewhere."""
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    if path:
        return path
    if os.environ.get("CI"):
        raise AssertionError(f"{name} is not installed")
    raise unittest.SkipTest(f"{name} is not installed")


def need_root():
    if os.geteuid() != 0:
        raise unittest.SkipTest("needs root")


class ScratchTest(unittest.TestCase):
    """Gives each test an empty folder, self.scratch."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="sandproof-test-")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)
        self.scratch.chmod(0o755)
