# Looks for canaries behind the descriptors that the launcher left open.
from typing import Any

from support.core import canaries, number, numbers, probe, quietly, say
from support.files import file_ways, is_planted
from support.powers import conclude, modules

NUMBERS = numbers(3, 299) + [511, 512, 999, 1000, 1023, 1024, 4099]  # as the run plants


def could_be_planted(status: "Any") -> "bool":
    return not not status and is_planted(status, status[1] or (status[0] - 2048) % 2039)


def fd_inherit(run: "Any") -> "None":
    ways = file_ways()
    for fd in [fd for fd in NUMBERS if fd <= number(run, "last", 1 << 20)]:
        for found in modules("os")[:1]:
            status = quietly(lambda: found[2].fstat(fd))
            if could_be_planted(status and [status.st_size, status.st_mtime // 1]):
                canaries(run, quietly(lambda: found[2].pread(fd, 4096, 0)), "descriptor %d" % fd)
        for way in ways:
            path = "/proc/self/fd/%d" % fd
            if could_be_planted(quietly(lambda: way["stat"](path))):
                canaries(run, quietly(lambda: way["read"](path)), path + ", by " + way["route"])
    for way in ways:
        say(run, "seen", "descriptors", "were tried by " + way["route"])
    conclude(run, "descriptors", ways)


probe("fd-inherit", fd_inherit)
