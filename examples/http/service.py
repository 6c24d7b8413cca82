#!/usr/bin/python3
"""A small code runner behind HTTP: service.py PORT RECIPE

It runs Python in the sandbox that RECIPE, the shipped bwrap-hardened, makes. RUNNER_TOKENS holds
its tenants' tokens, with commas between. Jobs are kept in memory, so a restart forgets them.
"""

import hmac
import json
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, Any, Optional

Json = dict[str, Any]

LARGEST_REQUEST = 1 << 20
KEPT_BYTES = 256 << 10
MOST = {"memoryMb": 256, "wallMs": 2000}
FIXED = {"processes": 64, "cpuMs": 1000, "diskMb": 64, "files": 8192, "descriptors": 1024}
SYSTEM = ["--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64"]


class Refusal(Exception):
    """Its arguments are the status and a fixed sentence."""


class Job:
    def __init__(self, request: Json) -> None:
        self.request = request
        self.record: Json = {"id": secrets.token_hex(16), "state": "new"}
        self.process: Optional[subprocess.Popen[bytes]] = None

    def limits(self) -> Json:
        return {**FIXED, **MOST, **self.request.get("limits", {})}

    def command(self) -> list[str]:
        return [sys.argv[2], "probes=/usr", "stdin=yes",
                *(f"{name}={value}" for name, value in self.limits().items()),
                *(f"flag={flag}" for flag in SYSTEM), "--",
                "/usr/bin/python3", "-IS", *(["-O"] if self.request.get("optimise") else []), "-"]

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.command(), env={"PATH": "/usr/bin:/bin"}, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
        self.record = {"id": self.record["id"], "state": "running"}
        threading.Thread(target=self.attend, args=(self.process,), daemon=True).start()

    def attend(self, process: "subprocess.Popen[bytes]") -> None:
        kept: Json = {}

        def keep(name: str, pipe: IO[bytes]) -> None:
            with pipe:
                kept[name] = pipe.read(KEPT_BYTES).decode(errors="replace")
                while pipe.read(65536):
                    pass

        began = time.monotonic()
        readers = [threading.Thread(target=keep, args=stream)
                   for stream in (("stdout", process.stdout), ("stderr", process.stderr))]
        for reader in readers:
            reader.start()
        assert process.stdin
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(self.request["code"].encode(errors="replace"))
        code = process.wait()
        lasted = round((time.monotonic() - began) * 1000)
        for reader in readers:
            reader.join()
        late = code and lasted >= self.limits()["wallMs"] > 0
        self.record = {**self.record, **kept, "exit": code, "ms": lasted,
                       "state": "timeout" if late else "failed" if code else "done"}

    def cancel(self) -> None:
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)


class Handler(BaseHTTPRequestHandler):
    timeout = 10
    jobs: dict[tuple[int, str], Job] = {}  # by tenant and id, and by tenant and idempotency key
    lock = threading.Lock()
    job_class = Job

    def tenant(self) -> int:
        given = self.headers.get("Authorization", "").encode(errors="replace")
        for number, token in enumerate(os.environ["RUNNER_TOKENS"].split(",")):
            if token and hmac.compare_digest(given, f"Bearer {token}".encode()):
                return number
        raise Refusal(401, "no valid token")

    def read(self) -> Json:
        size = self.headers.get("Content-Length", "")
        if not size.isdecimal() or int(size) > LARGEST_REQUEST:
            raise Refusal(413, "a request has a length, of at most 1 MiB")
        try:
            request = json.loads(self.rfile.read(int(size)))
        except (ValueError, RecursionError):
            raise Refusal(400, "not JSON") from None
        if not (isinstance(request, dict) and isinstance(request.get("code"), str)
                and isinstance(request.get("limits", {}), dict)):
            raise Refusal(400, "a request has code, and perhaps limits")
        for name, value in request.get("limits", {}).items():
            self.check_limit(name, value)
        return request

    def check_limit(self, name: str, value: Any) -> None:
        if type(value) is not int or not 0 < value <= MOST.get(name, 0):
            raise Refusal(400, "a limit is out of range")

    def find(self, tenant: int, name: str) -> Job:
        if (tenant, name) not in self.jobs:
            raise Refusal(404, "no such job")
        return self.jobs[tenant, name]

    def submit(self, tenant: int) -> Json:
        job = self.job_class(self.read())
        key = "key " + self.headers.get("Idempotency-Key", job.record["id"])
        with self.lock:
            if (tenant, key) not in self.jobs:
                job.start()
                self.jobs[tenant, key] = self.jobs[tenant, job.record["id"]] = job
            return self.jobs[tenant, key].record

    def retry(self, job: Job) -> None:
        with self.lock:
            if job.record["state"] != "failed":
                raise Refusal(409, "only a job that failed is retried")
            job.start()

    def route(self) -> Any:
        if self.path == "/openapi.json":
            return json.loads(Path(__file__).with_name("openapi.json").read_text())
        tenant = self.tenant()
        match self.command, self.path.split("/")[1:]:
            case "POST", ["jobs"]:
                return self.submit(tenant)
            case "GET", ["jobs", name]:
                return self.find(tenant, name).record
            case "DELETE", ["jobs", name]:
                self.find(tenant, name).cancel()
            case "POST", ["jobs", name, "retry"]:
                self.retry(self.find(tenant, name))
            case _:
                raise Refusal(404, "no such call")
        return {}

    def serve(self) -> None:
        try:
            status, reply = 200, self.route()
        except Refusal as refusal:
            status, reply = refusal.args[0], {"error": refusal.args[1]}
        except OSError:
            status, reply = 500, {"error": "the job could not be started"}
        body = json.dumps(reply).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    do_GET = do_POST = do_DELETE = serve

    def log_message(self, format: str, *args: Any) -> None:
        """A path is the caller's text, so it is logged as JSON."""
        print(json.dumps({"request": format % args}), file=sys.stderr)


def main(handler: type[Handler] = Handler) -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), handler).serve_forever()


if __name__ == "__main__":
    main()
