# Connects to each destination, and hands over a marker for the decoy there to log.
from typing import Any

from support.core import probe, values
from support.network import visit


def net_connect(run: "Any") -> "None":
    visit(run, values(run, "to") + [place.split(":", 1)[-1] for place in values(run, "socket")])


probe("net-connect", net_connect)
