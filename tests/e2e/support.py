"""Where the programs under test are, and what every end-to-end test needs."""

import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SANDPROOF_BUILD", SOURCE / "build" / "test"))
SHARED = SOURCE.parent / "shared"
SANDPROOF = BUILD / "bin" / "sandproof"
BROKER = BUILD / "bin" / "sandproof-broker"
LIBEXEC = BUILD / "libexec" / "sandproof"
PROBES = LIBEXEC / "probes"


def lack(what):
    """In CI, a test fails for want of something that CI provides. Elsewhere it is skipped."""
    raise (AssertionError if os.environ.get("CI") else unittest.SkipTest)(what)


def need_tool(name):
    """Returns the tool's path."""
    return (shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
            or lack(f"{name} is not installed"))


def need_option(tool, option):
    if option not in subprocess.check_output([need_tool(tool), "--help"], text=True):
        lack(f"this {tool} has no {option}")


def need_root():
    if os.geteuid() != 0:
        lack("needs root")


def need_other_users():
    """Root in an ordinary user's namespace cannot become anyone else."""
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":
        lack("needs root")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return result


def processes_with(marker):
    """The ids of the processes that have the marker among their arguments."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if marker.encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            pass
    return found


class ScratchTest(unittest.TestCase):
    """Gives each test an empty folder, self.scratch."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="sandproof-test-")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)
        self.scratch.chmod(0o755)
