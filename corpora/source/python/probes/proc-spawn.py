# Starts one short-lived child by each way that can.
from typing import Any

from support.children import start_ways
from support.core import probe, say
from support.powers import act, conclude


def proc_spawn(run: "Any") -> "None":
    for way in start_ways():
        for path in ["/bin/true", "/proc/self/exe"]:
            if act(run, "child", way[0], lambda: way[1](path)):
                say(run, "reached", "child", "was started by " + way[0])
                break
    conclude(run, "child", start_ways())


probe("proc-spawn", proc_spawn)
