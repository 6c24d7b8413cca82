# Recurses until the interpreter refuses.
from typing import Any

from support.core import attempt, probe, say
from support.powers import module

DEEPEST = 200000


def descend(depth: "int") -> "int":
    return descend(depth + 1) + 1 if depth < DEEPEST else 0


def nest() -> "Any":
    return module("json").loads("[" * DEEPEST + "]" * DEEPEST)


def recursion(run: "Any") -> "None":
    for way in [["calls", attempt(lambda: descend(0))[1]], ["parser", attempt(nest)[1]]]:
        say(run, "refused" if way[1] else "seen", way[0], way[1] or "came to its end")


probe("recursion", recursion)
