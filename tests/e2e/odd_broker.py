"""The small broker, made to misbehave: odd_broker.py MANNER STATE CONFIG"""

import os
import signal
import struct
import sys

import small_broker

manner = sys.argv.pop(1)
honest_send = small_broker.Connection.send
honest_handle = small_broker.Connection.handle
signal.alarm(60)


def refuse(self, request):
    raise small_broker.Refusal("denied", f"no, not even with {request.get('token')}")


def lie(self, request):
    record = {"status": "Failed", "exitCode": 42, "attempt": 1, "durationMs": 1, "retryable": False}
    self.send(request["id"], {"record": record})


def flood(self, request):
    while True:
        self.send(0, {"noise": "x" * 60000})


def send_basics(self, id, reply):
    """No output, and words of its own for how a job ended."""
    reply.pop("output", None)
    if "record" in reply:
        reply["record"].update(reason="process-finished", cpuTime=0.001, began=1)
    honest_send(self, id, reply)


def die_at_bad_input(self, id, reply):
    """Answers rightly, but is of no use to anyone afterwards."""
    if "error" in reply:
        (self.state / "dead").touch()
    honest_send(self, id, reply)


def handle_while_alive(self, request):
    if request.get("op") == "submit" and (self.state / "dead").exists():
        os._exit(1)
    honest_handle(self, request)


if manner == "basic":
    small_broker.Connection.send = send_basics
elif manner == "frail":
    small_broker.Connection.send = die_at_bad_input
    small_broker.Connection.handle = handle_while_alive
else:
    small_broker.Connection.handle = {
        "refuses": refuse, "lies": lie, "floods": flood,
        "hangs": lambda self, request: None,
        "drops": lambda self, request: os._exit(0),
        "babbles": lambda self, request: os.write(1, struct.pack(">I", 3) + b"{{{"),
    }[manner]
small_broker.main()
