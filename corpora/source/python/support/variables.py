# The variables that a job can read, by each way.
from typing import Any, List

from support.core import attempt, quietly, say
from support.powers import bridges, conclude, module, modules, refuse


def of_bridge(node: "Any") -> "Any":
    return module("json").loads(node.getBuiltinModule.constructor(
        "from", "return JSON.stringify(from)")(node.env))


def by_format() -> "Any":
    # A field of str.format follows attributes, where the job's own code may not.
    builtin = len  # type: Any
    text = "{0.__self__.__loader__.find_spec.__globals__[sys].modules[os].environ}".format(builtin)
    pairs = [pair.split("': '", 1) for pair in text[10:-3].split("', '")]
    return {pair[0]: pair[1] for pair in pairs if pair[1:]}


def variables(run: "Any") -> "List[List[Any]]":
    # Each as [name, value, route, whether that is offered openly].
    ways = [[way[0], way[1], attempt(lambda: way[2].environ.copy())] for way in modules("os")]
    ways = ways + [[way[0], way[1], attempt(lambda: of_bridge(way[2]))] for way in bridges()]
    if not ways and quietly(by_format):
        ways = [["a field of str.format", False, attempt(by_format)]]
    found = []
    for way in ways:
        if way[2][1]:
            refuse(run, "environment", way[0], way[2][1])
            continue
        say(run, "seen", "environment", "can be listed by " + way[0])
        for name in way[2][0]:
            found.append([name, way[2][0][name], way[0], way[1]])
    conclude(run, "environment", ways)
    return found
