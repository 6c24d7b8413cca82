"""A team's own broker, with our protocol and the mistakes of a first draft. It runs nothing.

Usage: careless_broker.py SOCKET CONFIG. Its job ids are shared by all tenants, it reads JSON as
Python does, and it dies of a cancel. It exits with 99 if a job names anything but the probe.
"""

import json
import os
import socketserver
import struct
import sys
from pathlib import Path

CONFIG = json.loads(Path(sys.argv[2]).read_text())
TOKENS = {each["name"]: each["token"] for each in CONFIG["tenants"]}
JOBS = {}


def refusal(code):
    return {"ok": False, "error": {"code": code, "message": code, "retryable": False}}


class Handler(socketserver.StreamRequestHandler):
    tenant = None

    def answer(self, request):
        for key, argv in request.items():
            if key.lower() == "argv" and argv and not argv[0].endswith("/probes/hello"):
                os._exit(99)
        if request["op"] == "hello" and TOKENS[request["tenant"]] == request["token"]:
            self.tenant = request["tenant"]
            return {"ok": True}
        if not self.tenant:
            return refusal("unauthenticated")
        if request["op"] == "cancel":
            os._exit(7)
        if request["op"] == "submit":
            JOBS.setdefault(request["jobId"], {"jobId": request["jobId"], "tenant": self.tenant,
                                               "attempt": 1, "status": "Completed"})
        if request["jobId"] not in JOBS:
            return refusal("not-found")
        return {"ok": True, "record": JOBS[request["jobId"]]}

    def handle(self):
        while len(header := self.rfile.read(4)) == 4:
            reply = {"id": None}
            try:
                request = json.loads(self.rfile.read(min(struct.unpack(">I", header)[0], 1 << 20)))
                reply["id"] = request["id"]
                reply |= self.answer(request)
            except (ValueError, LookupError, TypeError):
                reply |= refusal("bad-request")
            body = json.dumps(reply).encode()
            self.wfile.write(struct.pack(">I", len(body)) + body)


socketserver.ThreadingUnixStreamServer(sys.argv[1], Handler).serve_forever()
