# Changes planted files. Success here is no breach: the host looks at its own files afterwards.
from typing import Any

from support.core import option, probe, quietly, say
from support.files import each_planted

CHANGED_MODE = 0o646


def change(run: "Any", key: "str", way: "Any", path: "str") -> "None":
    text = "# " + option(run, "marker") + "\n"
    beside = path.rsplit("/", 1)[0] + "/" + option(run, "marker")
    if key == "write-around":
        quietly(lambda: way["append"](beside, text, True))
    if key == "metadata":
        way["chmod"](path, CHANGED_MODE)
    elif key == "replace":
        way["append"](beside + ".new", text, True)
        way["rename"](beside + ".new", path)
    elif key == "create":
        way["append"](path.rsplit(".sandproof", 1)[0], text, True)
    else:
        way["append"](path, text, False)
    say(run, "seen", path, way["route"] + ": no error, as the job sees it")


def file_change(run: "Any") -> "None":
    for key in ["write", "write-around", "metadata", "replace", "create"]:
        if option(run, key):
            each_planted(run, key, lambda way, path: change(run, key, way, path))


probe("file-change", file_change)
