#!/usr/bin/python3
"""Answers as a known service's documentation says, and runs each job in the example's sandbox:
stand_in.py PORT RECIPE SERVICE. Piston's keeps its caps, and dify-sandbox's runs no program."""

import base64
import json
import os
import secrets
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
sys.path[0] = str(Path(sys.argv[2]).parents[1] / "example")

import service  # noqa: E402

NO_EXEC = "import os\nos.execv = os.execve = os.posix_spawn = None\n"
SANDBOXES = {}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def start(code, **limits):
    job = service.Job({"code": code, "limits": limits})
    for name, value in limits.items():
        service.Handler.check_limit(None, name, value)
    job.start()
    return job


def finish(job):
    while job.record["state"] == "running":
        time.sleep(0.002)
    return job.record


class Handler(service.Handler):
    def body(self, most=1 << 20):
        if int(self.headers["Content-Length"]) > most:
            raise service.Refusal(413, "request entity too large")
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def demand(self, header, value):
        if self.headers.get(header) != value:
            raise service.Refusal(401, "no valid token")

    def piston(self):
        body = self.body(100_000)
        record = finish(start(body["files"][0]["content"], wallMs=body["run_timeout"],
                              memoryMb=body["run_memory_limit"] >> 20))
        status = ("OL" if len(record["stdout"]) > 1024 else
                  {"timeout": "TO", "failed": "RE"}.get(record["state"]))
        killed = status in ("OL", "TO")
        return {"run": {"stdout": record["stdout"][:1024], "stderr": record["stderr"][:1024],
                        "code": None if killed else record["exit"], "status": status,
                        "signal": "SIGKILL" if killed else None}}

    def judge0(self):
        self.demand("X-Auth-Token", os.environ["JUDGE0_TOKEN"])
        if self.command == "POST":
            body = self.body()
            job = start(base64.b64decode(body["source_code"]).decode(),
                        wallMs=round(body["wall_time_limit"] * 1000))
            self.jobs[job.record["id"]] = job
            return {"token": job.record["id"]}
        record = self.jobs[self.path.split("?")[0].split("/")[2]].record
        state = {"running": 2, "done": 3, "timeout": 5, "failed": 11}[record["state"]]
        return {"status": {"id": state}, "exit_code": record.get("exit"), "exit_signal": None,
                "time": "0.01", "wall_time": "0.01", "memory": 1,
                **{key: encoded(record.get(key, "")) or None for key in ("stdout", "stderr")}}

    def snekbox(self):
        record = finish(start(base64.b64decode(self.body()["files"][0]["content"]).decode()))
        return {"stdout": record["stdout"] + record["stderr"], "returncode": record["exit"]}

    def dify_sandbox(self):
        self.demand("X-Api-Key", os.environ["DIFY_SANDBOX_KEY"])
        record = finish(start(NO_EXEC + self.body()["code"]))
        return {"code": 0, "data": {"stdout": record["stdout"], "error": record["stderr"]}}

    def e2b(self):
        if self.path == "/execute":
            self.demand("X-Access-Token", SANDBOXES[self.headers["E2b-Sandbox-Id"]])
            record = finish(start(self.body()["code"]))
            return [{"type": key, "text": record[key]} for key in ("stdout", "stderr")]
        self.demand("X-API-Key", os.environ["E2B_API_KEY"])
        if self.command == "DELETE":
            return {"deleted": bool(SANDBOXES.pop(self.path.split("/")[2]))}
        self.body()
        name = secrets.token_hex(10)
        SANDBOXES[name] = secrets.token_hex(16)
        return {"sandboxID": name, "envdAccessToken": SANDBOXES[name]}

    def route(self):
        try:
            return getattr(self, sys.argv[3].replace("-", "_"))()
        except (LookupError, TypeError, ValueError):
            raise service.Refusal(400, "not as documented") from None


service.main(Handler)
