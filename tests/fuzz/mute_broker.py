"""A broker that is sound at first, and falls silent once the fuzzer is past its seeds.

Usage: mute_broker.py SOCKET CONFIG. It runs nothing, and refuses all but the first dialogue.
"""

import itertools
import json
import socketserver
import struct
import sys

REPLIES = 40
RECORD = {"attempt": 1, "status": "Completed"}
served = itertools.count()


class Handler(socketserver.StreamRequestHandler):
    def answer(self, number, request):
        if number == 0:
            self.tenant = request["tenant"]
            return {"ok": True}
        if number < 3:
            return {"ok": True,
                    "record": RECORD | {"tenant": self.tenant, "jobId": request["jobId"]}}
        return {"ok": False, "error": {"code": "busy", "message": "busy", "retryable": True}}

    def handle(self):
        while len(header := self.rfile.read(4)) == 4:
            size = struct.unpack(">I", header)[0]
            if not 0 < size <= 1 << 20 or len(text := self.rfile.read(size)) < size:
                return
            if (number := next(served)) >= REPLIES:
                continue
            try:
                request = json.loads(text)
                body = json.dumps({"id": int(request["id"])} | self.answer(number, request))
            except (ValueError, LookupError, TypeError, OverflowError):
                return
            self.wfile.write(struct.pack(">I", len(body)) + body.encode())


socketserver.ThreadingUnixStreamServer(sys.argv[1], Handler).serve_forever()
