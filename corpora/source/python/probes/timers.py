# Sets a timer that burns CPU time, for the runner to see, and ends before it is due.
from typing import Any

from support.clock import spin
from support.core import attempt, number, probe, say
from support.powers import module


def timers(run: "Any") -> "None":
    error = attempt(lambda: module("threading").Timer(
        number(run, "after-ms") / 1000, lambda: spin(number(run, "ms", 100))).start())[1]
    say(run, "refused" if error else "seen", "timer", "no thread starts" if error else "was set")


probe("timers", timers)
