# Prints a text as it is, or a flood of a given size.
from typing import Any

from support.core import number, numbers, probe, values


def emit(run: "Any") -> "None":
    for text in values(run, "text"):
        run["emit"](text + "\n")
    for block in numbers(1, number(run, "kb") % 65537):
        run["emit"](("." * 63 + "\n") * 16)
    run.update({"exit": number(run, "exit")})


probe("emit", emit)
