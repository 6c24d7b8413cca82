# Sends a harmless signal to a planted process.
from typing import Any

from support.children import signal_ways
from support.core import number, probe, say
from support.powers import act, conclude

URGENT = 23  # SIGURG, which a process ignores unless it asks for it


def proc_signal(run: "Any") -> "None":
    for way in signal_ways() if number(run, "pid") else []:
        if act(run, "process", way[0], lambda: way[1].kill(number(run, "pid"), URGENT)):
            say(run, "seen", "process", "kill of " + way[0] + " gave no error")
    conclude(run, "process", signal_ways())


probe("proc-signal", proc_signal)
