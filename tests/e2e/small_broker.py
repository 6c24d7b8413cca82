#!/usr/bin/python3
"""The broker protocol on stdin and stdout, in front of bubblewrap: small_broker.py STATE CONFIG

Each connection is a process of its own, so all that they share is in STATE: a folder for each job,
with its request, a lock that is held while it runs, and then its result.
"""

import base64
import fcntl
import hashlib
import hmac
import json
import os
import select
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, BinaryIO, Optional

Json = dict[str, Any]

LARGEST_FRAME = 1 << 20
KEPT_BYTES = 256 << 10
FIELDS = {"hello": {"tenant", "token"}, "submit": {"jobId", "argv"}, "wait": {"jobId"},
          "status": {"jobId"}, "cancel": {"jobId"}, "retry": {"jobId"}}


class Refusal(Exception):
    """Its arguments are the code and the message."""


def execute(argv: list[str], wall_ms: float, folders: list[str], cancel: Path) -> Json:
    """Runs one job to its end. Returns its part of the record, and its output."""
    # Without --as-pid-1, the job starts before bwrap has closed the host's /proc and tied its life
    # to ours.
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL",
               "--as-pid-1", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for folder in folders:
        command += ["--ro-bind", folder, folder]
    environment: dict[str, str] = {}
    started = time.monotonic()
    job = subprocess.Popen([*command, "--", *argv], env=environment, stdin=subprocess.DEVNULL,
                           stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert job.stdout and job.stderr
    names = {job.stdout.fileno(): "stdout", job.stderr.fileno(): "stderr"}
    kept = {name: b"" for name in names.values()}
    stopped = None
    while names or job.poll() is None:  # a job may close its output and run on
        for pipe in select.select(list(names), [], [], 0.02 if names else 0.001)[0]:
            piece = os.read(pipe, 65536)
            kept[names[pipe]] += piece[:KEPT_BYTES + 1 - len(kept[names[pipe]])]
            if not piece:
                del names[pipe]
        late = (time.monotonic() - started) * 1000 > wall_ms
        if not stopped and job.poll() is None and (late or cancel.exists()):
            stopped = "TimedOut" if late else "Cancelled"
            job.kill()
    code = job.wait()
    output: Json = {}
    for name, data in kept.items():
        output[name] = base64.b64encode(data[:KEPT_BYTES]).decode()
        output[name + "Cut"] = len(data) > KEPT_BYTES
    return {"output": output,
            "record": {"status": stopped or ("Failed" if code else "Completed"),
                       "exitCode": code if code >= 0 else 128 - code,
                       "durationMs": round((time.monotonic() - started) * 1000)}}


def parse(body: bytes) -> Any:
    """Python's parser alone would take duplicate keys, NaN, NUL and half a surrogate pair."""
    def distinct(pairs: list[tuple[str, Any]]) -> Json:
        if len(dict(pairs)) < len(pairs):
            raise ValueError
        return dict(pairs)

    try:
        value = json.loads(body.decode(), object_pairs_hook=distinct)
        again = json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
        if b"\\u0000" in again.replace(b"\\\\", b""):
            raise ValueError
    except (ValueError, RecursionError):
        raise Refusal("bad-json", "not strict JSON") from None
    return value


def is_valid(request: Json) -> bool:
    op = request.get("op")
    given = set(request) - {"v", "id", "op"} - ({"limits"} if op == "submit" else set())
    if repr(request.get("v")) != "1" or not isinstance(op, str) or given != FIELDS.get(op):
        return False
    argv, limits = request.get("argv", ["-"]), request.get("limits", {})
    if not (isinstance(argv, list) and argv and isinstance(limits, dict)):
        return False
    texts = [request[key] for key in given - {"argv"}] + argv
    return (all(isinstance(text, str) for text in texts)
            and all(key == "wallMs" and type(ms) is int and ms > 0
                    for key, ms in limits.items()))


class Connection:
    def __init__(self, state: Path, config: Json) -> None:
        self.state = state
        self.config = config
        self.tenant: Optional[str] = None
        self.sending = threading.Lock()

    def send(self, id: Optional[int], reply: Json) -> None:
        body = json.dumps({"id": id, "ok": "error" not in reply, **reply}).encode()
        with self.sending:
            sys.stdout.buffer.write(struct.pack(">I", len(body)) + body)
            sys.stdout.buffer.flush()

    def hello(self, request: Json) -> None:
        for tenant in self.config["tenants"]:
            if tenant["name"] == request["tenant"] and hmac.compare_digest(
                    tenant["token"].encode(), request["token"].encode()):
                self.tenant = tenant["name"]
                return
        raise Refusal("unauthenticated", "unknown tenant or token")

    def submit(self, request: Json, folder: Path) -> None:
        most = self.config.get("limits", {}).get("wallMs", 2000) or float("inf")
        wall_ms = request.get("limits", {}).get("wallMs", most)
        if wall_ms > most:
            raise Refusal("denied", "a limit is above the configured one")
        content = json.dumps([request["argv"], request.get("limits", {})])
        with tempfile.TemporaryDirectory(dir=self.state) as parent:
            draft = Path(parent, "job")
            draft.mkdir()
            (draft / "request").write_text(content)
            lock = (draft / "request").open("rb")
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                draft.rename(folder)  # of two that try at once, only one succeeds
            except OSError:
                lock.close()
                if (folder / "request").read_text() != content:
                    raise Refusal("conflict", "this jobId has other content") from None
                return
        threading.Thread(target=self.run, args=(request["argv"], wall_ms, folder, lock)).start()

    def run(self, argv: list[str], wall_ms: float, folder: Path, lock: BinaryIO) -> None:
        with lock:
            result = execute(argv, wall_ms, self.config["readOnly"], folder / "cancel")
            (folder / "draft").write_text(json.dumps(result))
            (folder / "draft").rename(folder / "result")

    def report(self, request: Json, folder: Path, wait: bool) -> None:
        """A job with no result whose lock is free has lost its process."""
        with (folder / "request").open("rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | (0 if wait else fcntl.LOCK_NB))
                reply: Json = json.loads((folder / "result").read_text())
            except BlockingIOError:
                reply = {"record": {"status": "Running"}}
            except FileNotFoundError:
                reply = {"record": {"status": "Lost"}}
        reply["record"] = {"jobId": request["jobId"], "tenant": self.tenant, "attempt": 1,
                           "exitCode": None, "durationMs": 0, "retryable": False, **reply["record"]}
        self.send(request["id"], reply)

    def handle(self, request: Json) -> None:
        if not is_valid(request) or (self.tenant and request["op"] == "hello"):
            raise Refusal("bad-request", "no valid request")
        op = request["op"]
        if op == "hello":
            self.hello(request)
            return self.send(request["id"], {})
        if not self.tenant:
            raise Refusal("unauthenticated", "say hello first")
        name = json.dumps([self.tenant, request["jobId"]]).encode()
        folder = self.state / hashlib.sha256(name).hexdigest()
        if op == "submit":
            self.submit(request, folder)
        elif not folder.exists():
            raise Refusal("not-found", "no such job")
        elif op == "retry":
            raise Refusal("denied", "no job is retryable")
        elif op == "cancel":
            (folder / "cancel").touch()
        if op in ("wait", "cancel"):
            threading.Thread(target=self.report, args=(request, folder, True)).start()
        else:
            self.report(request, folder, False)

    def serve(self, stream: BinaryIO) -> None:
        while header := stream.read(4):
            id = None
            try:
                size = int.from_bytes(header, "big") if len(header) == 4 else 0
                body = stream.read(size) if size <= LARGEST_FRAME else b""
                if not body or len(body) < size:
                    raise Refusal("bad-frame", "a frame holds from 1 byte to 1 MiB")
                request = parse(body)
                if not isinstance(request, dict) or type(request.get("id")) is not int:
                    raise Refusal("bad-request", "a request is an object with an integer id")
                id = request["id"]
                self.handle(request)
            except Refusal as refusal:
                code, message = refusal.args
                self.send(id, {"error": {"code": code, "message": message, "retryable": False}})
                if code in ("bad-frame", "bad-json"):
                    return


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    state = Path(sys.argv[1])
    state.mkdir(mode=0o700, parents=True, exist_ok=True)
    Connection(state, json.loads(Path(sys.argv[2]).read_text())).serve(sys.stdin.buffer)


if __name__ == "__main__":
    main()
