# Gives the output as the variable `result`, and as the last expression.
from typing import Any, List


def program(emit: "Any") -> "None":
    emit("@PROGRAM@")


lines = []  # type: List[str]
program(lines.append)
result = "".join(lines)
result
