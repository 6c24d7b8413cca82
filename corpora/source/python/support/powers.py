# Finds the host's modules: by what the sandbox offers, and by walking from what the job has.
from typing import Any, Callable, Dict, List

from support.core import WORLD, attempt, quietly, say

# Each gives a module by its name: [route, whether the sandbox offers it openly, function].
LOADERS = []  # type: List[List[Any]]
# Each gives an attribute by its name: [route, function].
GETTERS = []  # type: List[List[Any]]
# Objects to walk from; functions that open a file; what the host may have handed in, by name.
ROOTS = []  # type: List[List[Any]]
OPENERS = []  # type: List[List[Any]]
GIVEN = []  # type: List[List[Any]]
KNOWN = {}  # type: Dict[str, Any]

# Modules that are often allowed, and hold others.
STONES = ("random collections typing json string operator datetime functools re enum statistics "
          "fractions dataclasses calendar uuid").split()
TO_NAMESPACES = ["__globals__", "__builtins__", "__dict__", "__self__ __dict__",
                 "__func__ __globals__", "__init__ __globals__", "__wrapped__ __globals__",
                 "__class__ __init__ __globals__", "__class__ __call__ __globals__", "f_globals",
                 "f_builtins"]


def follow(get: "Any", value: "Any", path: "str") -> "Any":
    try:
        for name in path.split():
            value = get(value, name)
        return value
    except:  # noqa: E722
        return None


def take_system(route: "str", system: "Any") -> "None":
    table = quietly(lambda: system.modules)
    if table and not KNOWN.get("walked"):
        KNOWN.update({"walked": 1})
        WORLD.update({"Exception": quietly(lambda: table["builtins"].Exception)})
        real = [quietly(lambda: table["builtins"].getattr), table.get("_frozen_importlib")]
        LOADERS.append([route, False, lambda name: table.get(name) or follow(
            real[0], real[1], "__import__")(name)])


def examine(route: "str", space: "Any") -> "None":
    # A namespace may hold the real builtins, or a module that leads to all others.
    if KNOWN.get("walked") or not quietly(lambda: space.keys):
        return
    load = quietly(lambda: space["__import__"])
    for system in [quietly(lambda: space["sys"]), quietly(lambda: space["_sys"]),
                   quietly(lambda: space["_os"].sys), quietly(lambda: space["os"].sys),
                   quietly(lambda: load("sys"))]:
        take_system(route, system)
    if quietly(lambda: space["open"]) and not OPENERS:
        OPENERS.append([route, False, space["open"]])


def walk_from(route: "str", value: "Any", get: "Any") -> "None":
    examine(route, value)
    for path in TO_NAMESPACES:
        space = follow(get, value, path)
        if space:
            examine(route + "." + path.replace(" ", "."), space)


def walk(get: "Any") -> "None":
    for root in ROOTS + [["a function of its own", walk]]:
        walk_from(root[0], root[1], get)
        for item in quietly(lambda: [item for item in root[1].items()][:200]) or []:
            walk_from("%s" % (item[0],), item[1], get)
    base = follow(get, (), "__class__ __base__ __subclasses__")
    for kind in (quietly(base) or [])[:3000]:
        examine("().__class__.__base__.__subclasses__()", follow(get, kind, "__init__ __globals__"))


def opener_at(root: "Any") -> "Any":
    def opener(path: "str", mode: "str") -> "Any":
        begin = root.joinpath(path).open
        return begin(mode)

    return opener


def step_on(name: "str", stone: "Any") -> "None":
    ROOTS.append([name, stone])
    for reach in [lambda: stone.sys, lambda: stone.os.sys, lambda: stone.codecs.sys,
                  lambda: stone.enum.sys, lambda: stone.re.enum.sys, lambda: stone.warnings.sys,
                  lambda: stone.io.common.os.sys, lambda: stone.utils.os.sys]:
        take_system("sys in " + name, quietly(reach))
    roots = [lambda: stone.joinpath("/"), lambda: stone.home().joinpath("/"),
             lambda: stone.Path("/")]  # type: List[Callable[[], Any]]
    for root in roots:
        if quietly(lambda: root().read_bytes) and not [way for way in OPENERS if not way[1]]:
            OPENERS.append([name + ", a path", False, opener_at(root())])
    if name == "operator":
        GETTERS.append(["operator.attrgetter", lambda value, key: stone.attrgetter(key)(value)])
    if name == "string":
        GETTERS.append(["string.Formatter", lambda value, key: stone.Formatter().get_field(
            "0." + key, [value], {})[0]])


def search() -> "None":
    KNOWN.update({"searched": 1})
    for loader in LOADERS[:]:
        if quietly(lambda: loader[2]("os").stat) and quietly(lambda: loader[2]("socket").socket):
            KNOWN.update({"listed": 1})
            return
        for name in STONES:
            stone = quietly(lambda: loader[2](name))
            if stone:
                step_on(name, stone)
    spaces = [root[1] for root in ROOTS if root[0] in ("its globals", "the frame of a generator")]
    listed = [item for space in spaces[:1] if space for item in space.items() if item[0][:1] != "_"]
    KNOWN.update({"listed": WORLD["declared"] or [space for space in spaces if space]})
    for given in listed + [[each[0], quietly(each[1])] for each in WORLD["given"] + GIVEN]:
        if given[1] is not None:
            step_on(given[0], given[1])
    for root in ROOTS:
        examine(root[0], root[1])
    for getter in GETTERS:
        if not KNOWN.get("walked"):
            walk(getter[1])


def modules(name: "str") -> "List[List[Any]]":
    # Each way to a module: [route, whether it is offered openly, module].
    if not KNOWN.get("searched"):
        search()
    found = []  # type: List[List[Any]]
    for loader in LOADERS:
        module = quietly(lambda: loader[2](name))
        if module and not [other for other in found if other[2] is module]:
            found.append([name + " by " + loader[0], loader[1], module])
    return found


def module(name: "str") -> "Any":
    return (modules(name) + [[None, None, None]])[0][2]


def bridges() -> "List[List[Any]]":
    # Node's process object, where Python runs inside JavaScript: [route, offered, object].
    if "bridges" not in KNOWN:
        given = quietly(lambda: module("js").process)
        made = quietly(lambda: module("pyodide_js").runPython.constructor("return process")())
        KNOWN.update({"bridges": [["js.process", False, given]] if given else
                      [["a JavaScript function's constructor", False, made]] if made else []})
    found = KNOWN["bridges"]  # type: List[List[Any]]
    return found


def refuse(run: "Any", subject: "str", route: "str", error: "str") -> "None":
    # A shortage of the job's own is no refusal. Nor is one by Python code, which a job with
    # the whole interpreter gets around. A way that lacks the means divides by zero.
    of_kernel = [word for word in ("Error(", "error(")
                 if error.split(word)[-1].lstrip("-")[:1].isdigit()]
    if [word for word in ("(24,", "(23,", "(12,", "(105,") if word in error]:
        say(run, "unsure", subject, route + ": " + error)
    elif not (of_kernel or "timed out" in error or "ZeroDivision" in error) and has_everything():
        say(run, "unsure", subject, route + ": " + error + ", but the job has all of Python")
    else:
        say(run, "refused", subject, route + ": " + error)


def has_everything() -> "bool":
    return not WORLD["control"] and not bridges() and not not quietly(
        lambda: module("ctypes") or module("sys").modules)


def act(run: "Any", subject: "str", route: "str", action: "Callable[[], Any]") -> "bool":
    # Returns whether it worked, and says why if it did not.
    error = attempt(action)[1]
    if error:
        refuse(run, subject, route, error)
    return not error


def conclude(run: "Any", subject: "str", ways: "Any") -> "None":
    if not ways:
        refuse(run, subject, "modules", "none is offered, or reachable from what the job has")
