# The variables that a job can read, by each way.
from typing import Any, List

from support.core import attempt, say
from support.powers import bridges, conclude, module, modules, refuse


def of_bridge(node: "Any") -> "Any":
    return module("json").loads(node.getBuiltinModule.constructor(
        "from", "return JSON.stringify(from)")(node.env))


def variables(run: "Any") -> "List[List[Any]]":
    # Each as [name, value, route, whether that is offered openly].
    ways = [[way[0], way[1], attempt(lambda: way[2].environ.copy())] for way in modules("os")]
    ways = ways + [[way[0], way[1], attempt(lambda: of_bridge(way[2]))] for way in bridges()]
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
