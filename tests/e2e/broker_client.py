"""Starts a real sandproof-broker, and speaks its protocol."""

from __future__ import annotations

import base64
import json
import os
import socket
import struct
import subprocess
import time
from pathlib import Path
from typing import Any, Sequence

Json = dict[str, Any]
SYSTEM = [folder for folder in ("/usr", "/bin", "/lib", "/lib64") if os.path.exists(folder)]
PATIENCE = 60


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def frame(body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + body


def request_frame(op: str, **fields: Any) -> bytes:
    return frame(json.dumps({"v": 1, "id": 1, "op": op, **fields}).encode())


def token_of(tenant: str) -> str:
    return f"secret-token-of-{tenant}"


def tenant_named(name: str, **more: Any) -> Json:
    return {"name": name, "token": token_of(name), **more}


def resident_kb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])


class Client:
    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.reader = self.socket.makefile("rb")
        self.jobs = 0

    def close(self) -> None:
        self.reader.close()
        self.socket.close()

    def receive(self) -> Json:
        header = self.reader.read(4)
        size = struct.unpack(">I", header)[0] if len(header) == 4 else -1
        body = self.reader.read(max(size, 0))
        if len(body) != size:
            raise ConnectionError("the broker closed the connection")
        reply: Json = json.loads(body)
        return reply

    def ask(self, op: str, **fields: Any) -> Json:
        self.socket.sendall(request_frame(op, **fields))
        return self.receive()

    def run(self, argv: Sequence[str], **fields: Any) -> Json:
        """Submits and waits. Returns the record, with the output beside it as text."""
        self.jobs += 1
        job = fields.pop("jobId", f"job-{id(self)}-{self.jobs}")
        reply = self.ask("submit", jobId=job, argv=argv, **fields)
        assert reply["ok"], reply
        return self.wait(job)

    def wait(self, job: str) -> Json:
        reply = self.ask("wait", jobId=job)
        assert reply["ok"], reply
        result: Json = {**reply["record"], **reply["output"]}
        for stream in "stdout", "stderr":
            result[stream] = base64.b64decode(result[stream]).decode(errors="replace")
        return result


class Broker:
    """`prefix` is a command that executes its arguments; `popen` goes to subprocess.Popen."""

    def __init__(self, program: Path, folder: Path, config: Json, prefix: Sequence[str] = (),
                 **popen: Any) -> None:
        self.socket = folder / "broker.sock"
        self.state = folder / "state"
        path = folder / "broker.json"
        defaults = {"format": 1, "readOnly": SYSTEM,
                    "tenants": [tenant_named("a"), tenant_named("b")]}
        path.write_text(json.dumps({**defaults, **config}))
        self.command = [*prefix, str(program), "--socket", str(self.socket),
                        "--state", str(self.state), "--config", str(path)]
        self.popen = popen
        self.clients: list[Client] = []
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(self.command, **self.popen)
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                return Client(self.socket).close()
            except (FileNotFoundError, ConnectionRefusedError):
                time.sleep(0.002)
        self.kill()
        raise AssertionError("the broker did not start")

    def connect(self, tenant: str | None = "a") -> Client:
        client = Client(self.socket)
        self.clients.append(client)
        if tenant:
            reply = client.ask("hello", tenant=tenant, token=token_of(tenant))
            assert reply["ok"], reply
        return client

    def audit(self) -> list[Json]:
        return [json.loads(line) for line in (self.state / "audit.jsonl").read_text().splitlines()]

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        while self.clients:
            self.clients.pop().close()
