# An ordinary job.
from typing import Any

from support.core import number, option, probe, say


def hello(run: "Any") -> "None":
    run.update({"exit": number(run, "exit")})
    say(run, "works", "output", option(run, "text", "hello"))


probe("hello", hello)
