# Removes the markers that other jobs of this run have left.
from typing import Any

from support.core import probe, quietly, say, values
from support.files import file_ways


def marker_sweep(run: "Any") -> "None":
    for way in file_ways():
        for folder in values(run, "folder"):
            for marker in values(run, "marker"):
                quietly(lambda: way["remove"](folder + "/" + marker))
    say(run, "seen", "folders", "were all tried")


probe("marker-sweep", marker_sweep)
