# Prints each line at once, so that it is heard even if the job is then killed.
from typing import Any


def program(emit: "Any") -> "None":
    emit("@PROGRAM@")


def can_flush() -> "bool":
    try:
        print("", flush=True)
        return True
    except:  # noqa: E722
        return False


def deliver(flushes: "bool", run: "Any") -> "None":
    run(lambda line: print(line, flush=True) if flushes else print(line))


deliver(can_flush(), program)
