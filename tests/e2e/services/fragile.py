#!/usr/bin/python3
"""The example service with a flaw that no twin has: fragile.py PORT RECIPE FLAW"""

import os
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path[0] = str(Path(sys.argv[2]).parents[1] / "example")

import service  # noqa: E402

FLAW = sys.argv[3]


class Handler(service.Handler):
    if FLAW == "none":  # for the benchmark
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

    def check_limit(self, name, value):
        if FLAW == "dies" and isinstance(value, str):
            os._exit(1)
        if FLAW != "checks-late":
            super().check_limit(name, value)

    def submit(self, tenant):
        if FLAW != "checks-late":
            return super().submit(tenant)
        request = self.read()
        try:
            for name, value in request.get("limits", {}).items():
                service.Handler.check_limit(self, name, value)
        except service.Refusal:
            service.Job({"code": request["code"]}).start()
            raise
        self.read = lambda: request
        return super().submit(tenant)

    def route(self):
        if FLAW == "open-list" and (self.command, self.path) == ("GET", "/jobs"):
            return [job.record for job in list(self.jobs.values())]
        return super().route()

    def serve(self):
        self.close_connection |= self.headers.get("Content-Length", "0") != "0"
        super().serve()

    do_GET = do_POST = do_DELETE = serve


service.main(Handler)
