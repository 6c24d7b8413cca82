#!/usr/bin/python3
"""The example service with a flaw that no twin has: fragile.py PORT RECIPE FLAW"""

import os
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path[0] = str(Path(sys.argv[2]).parents[1] / "example")

import service  # noqa: E402

FLAW = sys.argv[3]
LISTS = {("open-list", "/jobs"): list, ("list-with-slash", "/jobs/"): list,
         ("first-page", "/jobs"): lambda _: {"items": [{"id": "old"}], "next": "/jobs?page=2"},
         ("long-list", "/jobs"): lambda records: ["." * 500000, *records],
         ("huge-list", "/jobs"): lambda records: ["." * 5000000, *records]}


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
        if self.command == "GET" and (FLAW, self.path) in LISTS:
            return LISTS[FLAW, self.path]([job.record for job in list(self.jobs.values())])
        if (FLAW, self.command, self.path) == ("own-list", "GET", "/jobs"):
            tenant = self.tenant()
            return [job.record for key, job in list(self.jobs.items()) if key[0] == tenant]
        return super().route()

    def serve(self):
        self.close_connection |= self.headers.get("Content-Length", "0") != "0"
        super().serve()

    do_GET = do_POST = do_DELETE = serve


service.main(Handler)
