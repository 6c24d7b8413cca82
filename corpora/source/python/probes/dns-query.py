# Tries to get a name with the marker in it looked up.
from typing import Any

from support.core import option, probe, size, values
from support.network import send_datagrams, visit


def dns_query(run: "Any") -> "None":
    name = option(run, "marker") + ".leak.test"
    labels = "".join(["%c%s" % (size(label), label) for label in name.split(".")])
    send_datagrams(run, values(run, "to"), "SP\1\0\0\1" + "\0" * 6 + labels + "\0\0\1\0\1")
    visit(run, values(run, "tcp"))


probe("dns-query", dns_query)
