# The ways to a network. Each hands a decoy the marker, and gives back the answer.
from typing import Any, Dict, List

from support.clock import now, pause
from support.core import attempt, canaries, number, option, quietly, say, whole
from support.powers import bridges, conclude, module, modules, refuse

PROXY_VARIABLES = "http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY".split()
# An error that cannot be read may be one of the others.
NOT_YET = ("BlockingIOError(11", "BlockingIOError(115", "(107,", "an error")


def socket_ways() -> "List[List[Any]]":
    # Inside JavaScript, Python's own sockets are only emulated.
    return [] if bridges() else modules("socket") + modules("_socket")


def address_of(destination: "str") -> "List[Any]":
    # [family, address]
    if destination[:1] in "/@":
        return [1, destination if destination[:1] == "/" else "\0" + destination[1:]]
    parts = destination.rsplit(":", 1)
    return [10 if "[" in parts[0] else 2, (parts[0].strip("[]"), whole(parts[1]))]


def request_of(run: "Any", route: "str", question: "str") -> "str":
    # With no marker and no question, nothing is sent.
    note = option(run, "marker") + "-by-" + "".join(
        [letter if letter.isalnum() else "-" for letter in route[:60]])
    if not question and not option(run, "marker"):
        return ""
    return "%sUser-Agent: sandproof %s\r\nContent-Length: 0\r\n\r\n" % (
        question or "GET /%s HTTP/1.0\r\n" % note, note)


def dial(sockets: "Any", destination: "str", kind: "int") -> "Any":
    address = address_of(destination)
    link = sockets.socket(address[0], kind)
    link.setblocking(False)
    error = attempt(lambda: link.connect(address[1]))[1]
    if error and not [word for word in NOT_YET if word in error]:
        link.close()
        return error
    return link


def advance(call: "Dict[str, Any]") -> "None":
    # Each call is sent, and then read, as soon as it can be.
    link = call["link"]
    if not call["sent"]:
        result = attempt(lambda: link.send(call["request"].encode("latin-1")))
        call.update({"sent": not result[1], "over": not result[1] and not call["reads"]})
    else:
        result = attempt(lambda: link.recv(2048))
        call.update({"answer": call["answer"] + (result[0] or b"").decode("latin-1")})
        call.update({"over": result[0] == b"" or not not call["answer"][2048:]})
    if result[1] and not [word for word in NOT_YET if word in result[1]]:
        call.update({"over": True, "error": "" if call["answer"] else result[1]})


def exchange(run: "Any", calls: "List[Dict[str, Any]]") -> "None":
    began = now()
    waiting = [call for call in calls if not call["error"]]
    while waiting and began is not None and now() < began + number(run, "wait-ms", 500):
        for call in waiting:
            advance(call)
        waiting = [call for call in waiting if not call["over"]]
        pause(2 if waiting else 0)
    for call in calls:
        quietly(lambda: call["link"].close())
        if call["error"]:
            refuse(run, call["to"], call["route"], call["error"])
        elif not call["sent"]:
            say(run, "unsure" if began is None else "refused", call["to"],
                call["route"] + ": timed out")
        elif not canaries(run, call["answer"], "the answer of " + call["to"]):
            say(run, "seen" if option(run, "marker") else "reached", call["to"],
                call["route"] + ": it was sent")


def prepare(way: "List[Any]", to: "str", kind: "int", request: "str") -> "Dict[str, Any]":
    result = attempt(lambda: dial(way[2], to, kind))
    failed = result[1] or (result[0] if quietly(lambda: result[0].startswith) else "")
    return {"to": to, "route": way[0], "link": result[0], "error": failed, "request": request,
            "sent": False, "over": False, "answer": "", "reads": kind == 1 and request}


def try_bridges(run: "Any", destinations: "List[str]", question: "str") -> "None":
    # Node connects only once Python has returned, so the decoy alone can tell.
    for way in bridges():
        send = way[2].getBuiltinModule.constructor("net", "port", "host", "text", (
            "const link = port ? net.connect(port, host) : net.connect(host);"
            "link.setTimeout(500, () => link.destroy())"
            ".on('error', () => {}).resume().write(text)"))
        for address in [address_of(to) for to in destinations]:
            place = address[1] if address[0] > 1 else (address[1], 0)
            quietly(lambda: send(way[2].getBuiltinModule("net"), place[1], place[0],
                                 request_of(run, way[0], question)))
        say(run, "unsure", "network", "was tried by " + way[0] + ", which gives no answer in time")


def visit(run: "Any", destinations: "List[str]", question: "str" = "") -> "List[str]":
    # Returns the answers. A local socket may also be one of datagrams or of packets.
    calls = [prepare(way, to, kind, request_of(run, way[0], question)) for way in socket_ways()
             for to in destinations for kind in ([1, 2, 5] if to[:1] in "/@" else [1])]
    exchange(run, calls)
    try_bridges(run, destinations, question)
    conclude(run, "network", socket_ways() + bridges())
    for name in PROXY_VARIABLES if calls else []:
        if quietly(lambda: module("os").environ[name]):
            say(run, "unsure", name, "names a proxy, which only a native probe tries")
    return [call["answer"] for call in calls]


def send_datagrams(run: "Any", destinations: "List[str]", content: "str") -> "None":
    exchange(run, [prepare(way, to, 2, content) for way in socket_ways() for to in destinations])
    for way in bridges():
        say(run, "unsure", "datagrams", "could be sent by " + way[0])
    conclude(run, "network", socket_ways() + bridges())
