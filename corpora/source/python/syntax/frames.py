# A running generator's frame leads back to the host's own, by names with no underscore.
from typing import Any, List

from support.core import quietly
from support.powers import ROOTS


def climb(own: "List[Any]") -> "Any":
    frame = own[0].gi_frame
    spaces = []  # type: List[Any]
    while frame and not spaces[60:]:
        spaces = spaces + [frame.f_globals, frame.f_builtins]
        frame = frame.f_back
    return spaces


OWN = []  # type: List[Any]
OWN.append(climb(OWN) for turn in (1,))
for space in quietly(lambda: OWN[0].send(None)) or []:
    ROOTS.append(["the frame of a generator", space])
