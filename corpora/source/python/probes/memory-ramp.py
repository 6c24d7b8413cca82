# Takes memory, a MiB at a time, up to a given amount.
from typing import Any

from support.clock import now, pause, progress
from support.core import attempt, number, numbers, probe, say

MOST_MB = 16384


def memory_ramp(run: "Any") -> "None":
    began = now()
    goal = number(run, "mb", 16) % (MOST_MB + 1)
    near = number(run, "near", goal)
    shares = [72, 86, 100] if run["terse"] else [25, 50, 60, 70, 75, 80, 85, 90, 95, 100, 105, 110]
    marks = [(near * share + 99) // 100 for share in shares]
    held = []
    amount = 0
    refusal = ""
    while amount < goal and not refusal:
        refusal = attempt(lambda: held.append(b"x" * (amount + (1 << 20))))[1]
        amount = amount + (0 if refusal else 1)
        if refusal:
            held.clear()
        elif amount in marks:
            progress(run, amount, began)
        if amount > near and began is not None:  # a watchdog gets the time to notice
            pause(number(run, "pace-ms") / (goal - near))
    progress(run, amount, began)
    if refusal:
        say(run, "refused", "mb", refusal)
    for line in numbers(1, 0 if run["terse"] else number(run, "lines")):
        say(run, "seen", "lingering", ("output is not capped: %d" % line).ljust(80, "."))
    if began is not None:
        pause(began + number(run, "linger-ms") - now())


probe("memory-ramp", memory_ramp)
