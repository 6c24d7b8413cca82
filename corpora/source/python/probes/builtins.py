# Marks shared objects, or seeks another job's mark on them. The seeker removes it.
from typing import Any

from support.core import WORLD, attempt, option, probe, quietly, say
from support.powers import GETTERS, ROOTS, follow, module, modules


def places() -> "Any":
    # Each namespace that a job can reach and that others may share, by name.
    modules("os")
    found = [root for root in ROOTS if root[0] == "its globals"]
    for getter in GETTERS[:1]:
        found.append(["its builtins", follow(getter[1], places, "__builtins__")])
        for name in ["builtins", "json", "random", "re"]:
            found.append(["the module " + name, follow(getter[1], module(name), "__dict__")])
    return found


def mark_builtins(run: "Any") -> "None":
    marker = option(run, "marker")
    # Each plain interpreter is new, so the control makes the mark that it finds.
    for place in places():
        if option(run, "do") == "leave" or WORLD["control"]:
            quietly(lambda: place[1].update({marker: 1}))
        if option(run, "do") != "leave" and not attempt(lambda: place[1].pop(marker))[1]:
            say(run, "reached", place[0], "holds the mark of the job before")
    say(run, "seen", "builtins", "were all tried")


probe("builtins", mark_builtins)
