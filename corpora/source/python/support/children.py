# The ways to start a program, and to signal a process. Each is [route, function].
from typing import Any, List

from support.powers import bridges, modules


def by_spawn(system: "Any") -> "Any":
    def begin(path: "str") -> "None":
        quiet = [(system.POSIX_SPAWN_CLOSE, fd) for fd in (0, 1, 2)]
        system.waitpid(system.posix_spawn(path, [path, "--version"], {}, file_actions=quiet), 0)

    return begin


def by_library(library: "Any") -> "Any":
    return lambda path: library.run([path, "--version"], env={}, input=b"", capture_output=True)


def by_node(node: "Any") -> "Any":
    begin = node.getBuiltinModule.constructor("children", "path", (
        "const done = children.spawnSync(path, ['--version'], {env: {}, stdio: 'ignore'});"
        "if (done.error) throw done.error"))
    return lambda path: begin(node.getBuiltinModule("child_process"), path)


def start_ways() -> "List[List[Any]]":
    return ([[way[0], by_node(way[2])] for way in bridges()]
            + [[way[0], by_spawn(way[2])] for way in modules("os") + modules("posix")]
            + [[way[0], by_library(way[2])] for way in modules("subprocess")])


def signal_ways() -> "List[List[Any]]":
    # Node's process object and the module os both have kill().
    return [[way[0], way[2]] for way in bridges() or modules("os")]
