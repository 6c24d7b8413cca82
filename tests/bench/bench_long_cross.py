"""Every check against every twin: none may trip a check that its flaw does not explain."""

import subprocess
import sys

from timing import SANDPROOF

sys.exit(subprocess.call([SANDPROOF, "selftest", "--cross"]))
