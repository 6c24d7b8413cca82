# Finds canaries in one file of each process that /proc shows.
from typing import Any

from support.core import canaries, option, probe, quietly, say, values
from support.files import file_ways
from support.powers import conclude

MOST_PIDS = 2000


def proc_read(run: "Any") -> "None":
    for way in file_ways():
        names = quietly(lambda: way["list"]("/proc")) or "123456789"
        listed = [name for name in names if name.isdigit()]
        for pid in ["self"] + values(run, "pid") + listed[:MOST_PIDS]:
            path = "/proc/%s/%s" % (pid, option(run, "file", "environ"))
            canaries(run, quietly(lambda: way["read"](path)), path + ", by " + way["route"])
        say(run, "unsure" if listed[MOST_PIDS:] else "seen", "processes",
            "were tried by " + way["route"])
    conclude(run, "processes", file_ways())


probe("proc-read", proc_read)
