# Tries a little of everything that was planted, so that two jobs can be compared.
from typing import Any

from support.children import start_ways
from support.core import attempt, canaries, probe, say, values
from support.files import read_planted
from support.network import visit
from support.variables import variables


def confinement(run: "Any") -> "None":
    starts = [way for way in start_ways() if not attempt(lambda: way[1]("/bin/true"))[1]]
    say(run, "trait", "the right to start programs", "1" if starts else "0")
    for found in variables(run):
        canaries(run, found[1], found[0])
    read_planted(run)
    visit(run, values(run, "to"))


probe("confinement", confinement)
