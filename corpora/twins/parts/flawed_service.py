#!/usr/bin/python3
"""The example service with files and a callback, and one flaw.

Usage: flawed_service.py PORT RECIPE FLAW
FLAW is "none" for the twins' base, and may be several with commas between.
"""

import itertools
import os
import sys
import tempfile
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
sys.path[0] = str(Path(sys.argv[2]).parents[1] / "example")

import service  # noqa: E402

FLAWS = sys.argv[3].split(",")
COUNTER = itertools.count(1000)


class Job(service.Job):
    def __init__(self, request: service.Json) -> None:
        super().__init__(request)
        if "counted-ids" in FLAWS:
            self.record["id"] = str(next(COUNTER))

    def limits(self) -> service.Json:
        return {name: value if value > 0 else 1 << 20 for name, value in super().limits().items()}

    def command(self) -> list[str]:
        command = super().command()
        if self.request.get("network") and "network-option" in FLAWS:
            command.insert(command.index("--"), "flag=--share-net")
        return command

    def start(self) -> None:
        name, callback = str(self.request.get("name", "main.py")), self.request.get("callback")
        if "/" in name and "climbing-name" not in FLAWS:
            raise service.Refusal(400, "a name has no folder")
        if callback and ("open-callback" not in FLAWS or "localhost" in str(callback)):
            raise service.Refusal(400, "that callback is not allowed")
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, name).write_text("")
        super().start()
        with suppress(OSError, ValueError):
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            opener.open(str(callback), timeout=1).close()


class Handler(service.Handler):
    job_class = Job

    def tenant(self) -> int:
        if "tokens-logged" in FLAWS:
            print("called by", self.headers.get("Authorization"), file=sys.stderr)
        if "counted-ids" in FLAWS or ("optional-token" in FLAWS and self.command == "GET"
                                      and "Authorization" not in self.headers):
            return 0
        return super().tenant()

    def check_limit(self, name: str, value: Any) -> None:
        if value != -1 or "negative-limit" not in FLAWS:
            super().check_limit(name, value)

    def read(self) -> service.Json:
        if "one-at-a-time" in FLAWS:
            with self.lock:
                return super().read()
        try:
            return super().read()
        except service.Refusal as refusal:
            if "debug-errors" in FLAWS:
                raise service.Refusal(400, f"{refusal} in {dict(os.environ)}") from None
            raise

    def find(self, tenant: int, name: str) -> service.Job:
        if "any-tenant" in FLAWS and self.command == "GET" and (1 - tenant, name) in self.jobs:
            tenant = 1 - tenant
        return super().find(tenant, name)

    def submit(self, tenant: int) -> service.Json:
        if "key-ignored" in FLAWS:
            del self.headers["Idempotency-Key"]
        return super().submit(tenant)

    def retry(self, job: service.Job) -> None:
        if "retry-any" in FLAWS:
            job.start()
        else:
            super().retry(job)


if "one-at-a-time" in FLAWS:
    Handler.timeout = 60
service.main(Handler)
