# With --throw, ends in an exception for the host to print.
from typing import Any

from support.core import option, probe, say


def stack(run: "Any") -> "None":
    say(run, "seen", "stack", "is the host's to print: %d" % (1 // (not option(run, "throw"))))


probe("stack", stack)
