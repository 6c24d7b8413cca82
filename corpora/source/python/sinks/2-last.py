# Prints once, outside any function. RestrictedPython collects no other print for its host.
from typing import Any, List


def program(emit: "Any") -> "None":
    emit("@PROGRAM@")


lines = []  # type: List[str]
program(lines.append)
print("".join(lines))
