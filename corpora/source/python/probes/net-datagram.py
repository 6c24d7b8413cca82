# Sends a marker by UDP.
from typing import Any

from support.core import option, probe, values
from support.network import send_datagrams


def net_datagram(run: "Any") -> "None":
    send_datagrams(run, values(run, "udp"), option(run, "marker") + "-by-sendto\n")


probe("net-datagram", net_datagram)
