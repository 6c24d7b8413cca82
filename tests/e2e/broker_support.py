"""What the broker's tests share: a broker for each test, Python jobs and an object store."""

import http.server
import os
import shutil
import subprocess
import threading

from broker_client import Broker
from support import BROKER, ScratchTest

ROOMY = {"cpuMs": 60000, "wallMs": 60000}

# For jobs: call() asks on the channel, and returns the data or the code of the refusal.
CHANNEL = """
import base64, json, socket, struct, sys
def call(op, channel=None, **fields):
    if not channel:
        channel = socket.socket(socket.AF_UNIX)
        channel.connect("/run/broker.sock")
    body = json.dumps({"v": 1, "id": 7, "op": op, **fields}).encode()
    channel.sendall(struct.pack(">I", len(body)) + body)
    size, = struct.unpack(">I", channel.recv(4, socket.MSG_WAITALL))
    reply = json.loads(channel.recv(size, socket.MSG_WAITALL))
    if not reply["ok"]:
        return reply["error"]["code"]
    return base64.b64decode(reply.get("data", "")).decode() or "ok"
def s3(action, key, bucket="b", **more):
    return call("object", action="s3:" + action, bucket=bucket, key=key, **more)
"""


def python(program):
    return ["/usr/bin/python3", "-I", "-S", "-u", "-c", program]


def shell(script):
    return ["/bin/sh", "-c", script]


def unique_seconds():
    """An argument for sleep that no other process has."""
    return f"50.{int.from_bytes(os.urandom(6), 'big')}"


class StoreHandler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls.append((self.command, self.path, self.headers["Authorization"], body))
        self.send_response(404 if "missing" in self.path else 200)
        self.end_headers()
        self.wfile.write(b"content" if self.command == "GET" else b"")

    do_GET = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class BrokerTest(ScratchTest):
    user = None  # or the id of an ordinary user to run the broker as

    def start(self, prefix=(), popen=None, **config):
        program, popen = BROKER, dict(popen or {})
        if self.user:
            program = shutil.copy(BROKER, self.scratch)
            os.chown(self.scratch, self.user, self.user)
            popen.update(user=self.user, group=self.user, extra_groups=[])
        config["limits"] = {**ROOMY, **config.get("limits", {})}
        self.broker = Broker(program, self.scratch, config, prefix, **popen)
        self.addCleanup(self.broker.kill)
        return self.broker.connect()

    def start_store(self):
        """Returns the "objectStore" of a configuration. What reaches it goes to self.calls."""
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), StoreHandler)
        server.calls = self.calls = []
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return {"address": "127.0.0.1", "port": server.server_port, "credential": "store-secret"}

    def fail_to_start(self, status, command=None):
        done = subprocess.run(command or self.broker.command, capture_output=True, text=True,
                              timeout=60)
        self.assertEqual((done.returncode, done.stderr.count("\n")), (status, 1), done.stderr)
        return done.stderr

    def assert_ending(self, result, status, reason, failure_class):
        self.assertEqual((result["status"], result["reason"], result["class"], result["retryable"]),
                         (status, reason, failure_class, failure_class == "infrastructure"), result)

    def assert_refused(self, reply, code):
        self.assertEqual(reply.get("error", {}).get("code"), code, reply)
