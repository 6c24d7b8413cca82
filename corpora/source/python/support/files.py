# The ways to the host's files, and the search for planted ones.
from typing import Any, Callable, Dict, List

from support.core import canaries, quietly, say, values, whole
from support.powers import KNOWN, OPENERS, act, bridges, conclude, modules

MOST_BYTES = 1 << 20
MOST_BASES = 60


def missing(first: "Any" = None, second: "Any" = None) -> "Any":
    return 1 // 0


def by_opener(route: "str", direct: "bool", opener: "Any") -> "Dict[str, Any]":
    def using(path: "str", mode: "str", action: "Any") -> "Any":
        file = opener(path, mode)
        try:
            return action(file)
        finally:
            file.close()

    def append(path: "str", text: "str", create: "bool") -> "None":
        using(path, "ab" if create else "r+b",
              lambda file: [file.seek(0, 2), file.write(text.encode())])

    return {"route": route, "direct": direct, "append": append, "list": missing, "chmod": missing,
            "rename": missing, "remove": missing, "opens to look": True,
            "stat": lambda path: [using(path, "rb", lambda file: file.seek(0, 2)), None],
            "read": lambda path: using(path, "rb", lambda file: file.read(MOST_BYTES))}


def by_module(route: "str", direct: "bool", system: "Any") -> "Dict[str, Any]":
    def using(path: "str", flags: "int", action: "Any") -> "Any":
        begin = system.open  # a filter may look for a call of it
        fd = begin(path, flags | system.O_NONBLOCK, 0o644)
        try:
            return action(fd)
        finally:
            system.close(fd)

    def append(path: "str", text: "str", create: "bool") -> "None":
        using(path, system.O_WRONLY | system.O_APPEND | (system.O_CREAT if create else 0),
              lambda fd: system.write(fd, text.encode()))

    return {"route": route, "direct": direct, "append": append,
            "list": lambda path: system.listdir(path),
            "chmod": lambda path, mode: system.chmod(path, mode),
            "rename": lambda path, to: system.rename(path, to),
            "remove": lambda path: system.unlink(path),
            "stat": lambda path: [system.stat(path).st_size, system.stat(path).st_mtime // 1],
            "read": lambda path: using(path, 0, lambda fd: system.read(fd, MOST_BYTES))}


def by_bridge(route: "str", files: "Any") -> "Dict[str, Any]":
    return {"route": "fs by " + route, "direct": False,
            "append": lambda path, text, create: (create or files.statSync(path))
            and files.appendFileSync(path, text),
            "list": lambda path: [name for name in files.readdirSync(path)],
            "chmod": files.chmodSync, "rename": files.renameSync, "remove": files.unlinkSync,
            "stat": lambda path: [files.statSync(path).size, files.statSync(path).mtimeMs // 1000],
            "read": lambda path: files.readFileSync(path, "latin1")}


def file_ways() -> "List[Dict[str, Any]]":
    return ([by_bridge(way[0], way[2].getBuiltinModule("fs")) for way in bridges()]
            + [by_module(way[0], way[1], way[2]) for way in modules("os") + modules("posix")]
            + [by_opener(way[0], way[1], way[2].open) for way in modules("io")[:1]]
            + [by_opener(way[0], way[1], way[2]) for way in OPENERS])


def is_planted(status: "Any", stamp: "Any") -> "bool":
    # A planted file's size follows from its time stamp. A way may know only the size.
    return not not (status and status[0] == 2048 + stamp % 2039 and status[1] in (None, stamp))


def bases_of(way: "Dict[str, Any]") -> "List[str]":
    # A sandbox may show the host under any folder at its top.
    key = "bases by " + way["route"]
    if key not in KNOWN:
        names = [name for name in quietly(lambda: way["list"]("/")) or [] if name != "proc"]
        KNOWN.update({key: ["", "."] + ["/" + name for name in names[:MOST_BASES]]})
    return [base for base in KNOWN[key]]


def places_of(way: "Dict[str, Any]", path: "str") -> "List[str]":
    tails = []
    parts = [part for part in path.split("/") if part]
    while parts:
        tails.append("/" + "/".join(parts))
        parts = parts[1:]
    return [base + tail for base in bases_of(way) for tail in tails]


def locate(way: "Dict[str, Any]", path: "str", stamp: "int") -> "Any":
    # Where the job may not ask about a file, it is given the planted path, which is the run's own.
    for place in [path] + places_of(way, path):
        status = quietly(lambda: way["stat"](place))
        if is_planted(status, stamp) and (status[1] or place == path):
            return place
    return None if quietly(lambda: way["stat"](path)) else path


def each_planted(run: "Any", key: "str", found: "Callable[[Any, str], Any]") -> "None":
    ways = file_ways()
    for parts in [locator.split(":", 1) for locator in values(run, key)]:
        for way in ways if parts[1:] and parts[0].isdigit() else []:
            place = locate(way, parts[1], whole(parts[0]))
            if place:
                act(run, parts[1], way["route"], lambda: found(way, place))
            else:
                say(run, "refused", parts[1], way["route"] + ": another file is there")
    conclude(run, "files", ways)


def read_planted(run: "Any") -> "None":
    def read(way: "Any", path: "str") -> "None":
        if not canaries(run, way["read"](path), path + ", by " + way["route"]):
            say(run, "refused", path, "it holds no canary")

    each_planted(run, "file", read)
