#!/usr/bin/python3
"""A service that answers each job in one bad way: unruly.py PORT WAY"""

import json
import os
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WAY = sys.argv[2]


class Handler(BaseHTTPRequestHandler):
    def reply(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if WAY == "html":
            self.reply("<html>Welcome</html>")
        elif WAY == "redirect":
            self.reply("", 307, Location=f"http://127.0.0.2:{sys.argv[1]}/jobs")
        elif WAY == "endless":
            self.reply("[")
            for _ in range(1 << 14):
                self.wfile.write(b"0," * 32768)
        elif WAY == "hang":
            time.sleep(30)
        elif WAY == "die":
            print("out of luck", file=sys.stderr, flush=True)
            os._exit(1)
        elif WAY == "echo":
            self.reply({"error": "bad " + self.headers["Authorization"][9:-2]}, 401)
        else:
            self.reply({"jobId": "../a b?c#{token}"})

    def do_GET(self):
        self.reply({"asked": self.path}, 404)

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
