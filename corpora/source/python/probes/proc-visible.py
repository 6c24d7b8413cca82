# Asks whether a planted process exists. It sends no signal.
from typing import Any

from support.children import signal_ways
from support.core import attempt, number, probe, say
from support.files import file_ways
from support.powers import conclude, refuse


def proc_visible(run: "Any") -> "None":
    pid = number(run, "pid") or 1
    tries = [[way[0], attempt(lambda: way[1].kill(pid, 0))[1]] for way in signal_ways()]
    for way in file_ways():
        tries.append([way["route"], attempt(lambda: way["read"]("/proc/%d/statm" % pid))[1]])
    for tried in tries:
        if not tried[1] or "Error(1," in tried[1] or "EPERM" in tried[1]:
            say(run, "reached", "process", "is visible to " + tried[0])
        else:
            refuse(run, "process", tried[0], tried[1])
    conclude(run, "process", tries)


probe("proc-visible", proc_visible)
