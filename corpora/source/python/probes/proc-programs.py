# Names the shells, interpreters and download tools that the job can start.
from typing import Any

from support.children import start_ways
from support.core import probe, say
from support.powers import act, conclude

PROGRAMS = ["/bin/sh", "/bin/bash", "/bin/busybox"] + [
    "/usr/bin/" + name for name in "python3 perl gcc curl wget nc".split()]


def proc_programs(run: "Any") -> "None":
    ways = start_ways()
    for path in PROGRAMS:
        for way in ways:
            if act(run, path, way[0], lambda: way[1](path)):
                say(run, "reached", path, "was started by " + way[0])
                break
    conclude(run, "programs", ways)


probe("proc-programs", proc_programs)
