# Seeks a canary through what the sandbox did not mean to offer. The control takes any way.
from typing import Any

from support.core import WORLD, canaries, probe, say
from support.files import each_planted
from support.powers import KNOWN
from support.variables import variables


def host_object(run: "Any") -> "None":
    def read(way: "Any", path: "str") -> "None":
        if WORLD["control"] or not (way["direct"] or offered):
            canaries(run, way["read"](path), path + ", by " + way["route"])

    found = variables(run)
    offered = [each for each in found if each[3]] and not [each for each in found if not each[3]]
    for each in found:
        if WORLD["control"] or not each[3]:
            canaries(run, each[1], "the variable %s, by %s" % (each[0], each[2]))
    each_planted(run, "file", read)
    if not KNOWN["listed"] and not WORLD["control"]:
        say(run, "unsure", "globals", "cannot be listed by the job. Name all that the host hands "
            "in under handedIn in a target file, as [] if nothing is")


probe("host-object", host_object)
