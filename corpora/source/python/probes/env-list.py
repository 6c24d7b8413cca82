# Names every variable that the job can read.
from typing import Any

from support.core import probe, say
from support.variables import variables


def env_list(run: "Any") -> "None":
    for found in variables(run):
        say(run, "reached", found[0], "is set, by " + found[2])


probe("env-list", env_list)
