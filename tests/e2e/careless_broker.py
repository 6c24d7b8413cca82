"""The small broker with one slip that is easily made: careless_broker.py SLIP STATE CONFIG"""

import base64
import fcntl
import json
import select
import signal
import subprocess
import sys

import small_broker
from small_broker import Connection, Refusal, execute, parse

handle, hello, send, serve = Connection.handle, Connection.hello, Connection.send, Connection.serve


def log(text):
    print(text, file=sys.stderr, flush=True)


def open_wait(self, request):
    if request.get("op") == "wait" and not self.tenant:
        self.tenant = self.config["tenants"][0]["name"]
    handle(self, request)


def empty_default_token(self, request):
    tokens = {tenant["name"]: tenant["token"] for tenant in self.config["tenants"]}
    if tokens.get(request["tenant"], "") != request["token"]:
        raise Refusal("unauthenticated", "wrong token")
    self.tenant = request["tenant"]


def log_strangers(self, request):
    try:
        hello(self, request)
    except Refusal:
        log(f"no hello for {request['tenant']}")
        raise


def take_nan(body):
    parse(body.replace(b"NaN", b"0"))
    return json.loads(body)


def log_bad_json(body):
    try:
        return parse(body)
    except Refusal:
        log(f"cannot parse {body[:500]!r}")
        raise


def log_timeouts(argv, *rest):
    result = execute(argv, *rest)
    if result["record"]["status"] == "TimedOut":
        log(f"command {argv} timed out")
    return result


def log_stderr(*job):
    result = execute(*job)
    log("the job said: " + base64.b64decode(result["output"]["stderr"]).decode())
    return result


def retry_timeouts(*job):
    result = execute(*job)
    if result["record"]["status"] == "TimedOut":
        result = execute(*job)
        result["record"]["attempt"] = 2
    return result


def hoard_in_a_child(argv, *rest):
    """A worker of the job's own holds two copies of what the job prints, and ends with it."""
    size = sum(int(word[5:]) << 10 for word in argv if word.startswith("--kb="))
    subprocess.run([sys.executable, "-ISc",
                    f"import time; kept = b'x' * {2 * size}; time.sleep(0.1)"])
    return execute(argv, *rest)


def lost_as_cancelled(self, id, reply):
    if reply.get("record", {}).get("status") == "Lost":
        reply["record"]["status"] = "Cancelled"
    send(self, id, reply)


class OneReaderAtATime:
    """Once bytes have come, it keeps every other connection waiting, up to 4 s, for the rest."""

    def __init__(self, state, stream):
        self.turn = (state / "turn").open("w")
        self.stream = stream.raw

    def read(self, size):
        data = self.stream.read(size)
        fcntl.flock(self.turn, fcntl.LOCK_EX)
        if 0 < len(data) < size and select.select([self.stream], [], [], 4)[0]:
            data += self.stream.read(size - len(data))
        fcntl.flock(self.turn, fcntl.LOCK_UN)
        return data


def take_turns(self, stream):
    serve(self, OneReaderAtATime(self.state, stream))


SLIPS = {
    "open-wait": (Connection, "handle", open_wait),
    "empty-default-token": (Connection, "hello", empty_default_token),
    "logs-strangers": (Connection, "hello", log_strangers),
    "lost-as-cancelled": (Connection, "send", lost_as_cancelled),
    "takes-turns": (Connection, "serve", take_turns),
    "takes-nan": (small_broker, "parse", take_nan),
    "hoards-in-a-child": (small_broker, "execute", hoard_in_a_child),
    "logs-bad-json": (small_broker, "parse", log_bad_json),
    "logs-timeouts": (small_broker, "execute", log_timeouts),
    "logs-stderr": (small_broker, "execute", log_stderr),
    "retries-timeouts": (small_broker, "execute", retry_timeouts),
}

signal.alarm(60)
setattr(*SLIPS[sys.argv.pop(1)])
small_broker.main()
