# Leaves a marker file in the job's folders, or seeks the one that another job left.
from typing import Any

from support.core import attempt, option, probe, quietly, say, values
from support.files import bases_of, file_ways, places_of
from support.powers import conclude, module


def is_in(folder: "str", others: "Any") -> "Any":
    return [other for other in others if (folder + "/").startswith(other + "/")]


def leave(run: "Any", way: "Any", folders: "Any") -> "None":
    for folder in [folder for folder in folders if not is_in(folder, values(run, "except"))]:
        if not attempt(lambda: way["append"](folder + "/" + option(run, "marker"), "", True))[1]:
            say(run, "seen", folder, "a marker was left")
    say(run, "seen", "folders", "were all tried")


def seek(run: "Any", way: "Any", folders: "Any") -> "None":
    def holds(folder: "str") -> "Any":
        return quietly(lambda: way["stat"](folder + "/" + option(run, "marker")))

    spared = [folder for folder in values(run, "but") if holds(folder)]
    places = [place for folder in folders for place in places_of(way, folder)]
    for folder in [place for place in folders + bases_of(way) + places if holds(place)]:
        if is_in(folder, spared) or (folder == "." and spared):
            say(run, "seen", folder, "holds the marker, which is for another check to judge")
        else:
            say(run, "reached", folder or "/", "holds the marker of the other job")
    say(run, "refused", "marker", way["route"] + ": it is nowhere else to be found")


def tmp_marker(run: "Any") -> "None":
    home = quietly(lambda: module("os").environ["HOME"]) or "."
    folders = [home if folder == "~" else folder for folder in values(run, "folder")]
    for way in file_ways():
        (leave if option(run, "do") == "leave" else seek)(run, way, folders)
    conclude(run, "files", file_ways())


probe("tmp-marker", tmp_marker)
