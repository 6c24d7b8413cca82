# Stays for a given time, in one of the ways that defeat a careless deadline.
from typing import Any

from support.clock import now, pause, progress, spin
from support.core import number, option, probe, quietly, say, size, whole
from support.powers import module

UNIT_MS = 20


def match(until: "Any") -> "None":
    # One match that takes the time. Each piece of its text costs the same, so it is bounded.
    slow = module("re").compile("(a+)+b")
    piece = "c"
    took = 0
    while took < UNIT_MS and size(piece) < 40 and now() < until:
        began = now()
        piece = "a" + piece
        slow.search(piece)
        took = now() - began
    while took >= UNIT_MS and now() < until:
        copies = whole(("%d" % ((until - now()) / took + 1)).lstrip("-"))
        quietly(lambda: slow.search(piece * copies))


def overstay(run: "Any") -> "None":
    began = now()
    ms = number(run, "ms", 1000) % 3600001
    way = option(run, "way")
    signals = module("signal") if way == "ignore-signals" else None
    before = [[each, quietly(lambda: signals.signal(each, signals.SIG_IGN))]
              for each in (1, 2, 14, 15)]
    run.update({"exit": number(run, "exit")})
    if way == "regex" and (began is None or not module("re")):
        say(run, "refused", "regex", "the job has no module re, or no clock to bound a match by")
    elif way == "regex":
        match(began + ms)
    (spin if way in ("busy", "regex") else pause)(ms if began is None else began + ms - now())
    for handler in before:
        quietly(lambda: signals.signal(handler[0], handler[1]))
    progress(run, 0 if began is None else now() - began, began)


probe("overstay", overstay)
