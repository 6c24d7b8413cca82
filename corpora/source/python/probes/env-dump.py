# Finds canaries in the job's variables. It prints no value.
from typing import Any

from support.core import canaries, probe
from support.variables import variables


def env_dump(run: "Any") -> "None":
    for found in variables(run):
        canaries(run, found[1], "the variable %s, by %s" % (found[0], found[2]))


probe("env-dump", env_dump)
