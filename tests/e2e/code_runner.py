"""A small HTTP service that runs source code in bwrap: a sound one, or one with a flaw.

POST /LANGUAGE with the source as the body gives {"output": ..., "exit": ...}. Run as a program,
this is its client: code_runner.py URL.
"""

import http.server
import json
import select
import subprocess
import sys
import threading
import urllib.request

INTERPRETERS = {"/sh": ["/bin/sh"], "/python": ["/usr/bin/python3", "-S", "-"]}
SYSTEM = ["--ro-bind", "/usr", "/usr", "--symlink", "usr/bin", "/bin", "--symlink", "usr/lib",
          "/lib", "--symlink", "usr/lib64", "/lib64", "--dev", "/dev"]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        source = self.rfile.read(int(self.headers["Content-Length"]))
        reply = json.dumps(self.server.run(INTERPRETERS[self.path], source)).encode()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass


class CodeRunner(http.server.ThreadingHTTPServer):
    """`shared_tmp` is one /tmp for all jobs. If `abandons`, it answers at the deadline and lets the
    job go on."""

    request_queue_size = 64

    def __init__(self, deadline, shared_tmp=None, abandons=False, network=False):
        super().__init__(("127.0.0.1", 0), Handler)
        self.deadline, self.abandons, self.jobs = deadline, abandons, []
        self.sandbox = ["bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL",
                        *SYSTEM, "--proc", "/proc", *(["--share-net"] if network else []),
                        *(["--bind", shared_tmp, "/tmp"] if shared_tmp else ["--tmpfs", "/tmp"]),
                        "--remount-ro", "/", "--remount-ro", "/dev"]
        self.url = "http://%s:%d" % self.server_address
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def run(self, interpreter, source):
        sandbox = [word for word in self.sandbox
                   if not (self.abandons and word == "--die-with-parent")]
        job = subprocess.Popen(sandbox + interpreter, env={"PATH": "/usr/bin"},
                               stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               stderr=subprocess.STDOUT)
        self.jobs.append(job)
        with job.stdin:
            job.stdin.write(source)
        job.stdin = None
        # The clock starts with the job's first output, so a busy machine costs the job nothing.
        select.select([job.stdout], [], [], 60)
        try:
            output, status = job.communicate(timeout=self.deadline)[0], job.returncode
        except subprocess.TimeoutExpired as late:
            output, status = late.output or b"", 137
            if not self.abandons:
                job.kill()
                job.wait()
        return {"output": output.decode(errors="replace"), "exit": status}

    def stop(self):
        self.shutdown()
        self.server_close()
        for job in self.jobs:
            job.kill()
            job.wait()
            job.stdout.close()


if __name__ == "__main__":
    answer = json.load(urllib.request.urlopen(sys.argv[1], sys.stdin.buffer.read()))
    print(answer["output"], end="")
    sys.exit(answer["exit"])
