# Ways to let time pass. Each ends by itself, also where the job has no clock.
from typing import Any

from support.core import RESERVE, quietly, say, seal
from support.powers import KNOWN, module

SPINS_A_MS = 40000  # more than any interpreter makes


def now() -> "Any":
    # In milliseconds, or None.
    if "clock" not in KNOWN:
        timer = module("time")
        dates = timer or module("datetime")
        KNOWN.update({"clock": (lambda: timer.monotonic()) if timer else
                      (lambda: dates.datetime.now().timestamp())})
    return quietly(lambda: KNOWN["clock"]() * 1000)


def spin(ms: "Any") -> "None":
    # A sandbox may stop a job with an exception, which hostile code would catch.
    began = now()
    left = ms * SPINS_A_MS
    while left > 0 and (began is None or now() is None or now() < began + ms):
        try:
            goal = left - 5000
            while left > goal:
                left = left - 1
        except:  # noqa: E722
            continue


def pause(ms: "Any") -> "None":
    began = now()
    for turn in (1, 2, 3):
        quietly(lambda: module("time").sleep((began + ms - now()) / 1000))
    spin(ms if began is None else began + ms - now())


def progress(run: "Any", amount: "Any", began: "Any") -> "None":
    say(run, "progress", "%d" % amount, "%d 0" % (0 if began is None else now() - began))
    if run["room"] > RESERVE:
        seal(run)
