"""A campaign against the example service, and the runner's share of one job's round trip."""

import json
import os
import re
import socket
import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

from timing import BUILD, SANDPROOF, SOURCE, campaign

EXAMPLE = SOURCE / "examples" / "http"
TOKEN = "made-up-token"


def call(url: str, body: Any = None) -> Any:
    request = urllib.request.Request(url, body and json.dumps(body).encode(),
                                     {"Authorization": f"Bearer {TOKEN}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def round_trip_ms(url: str, code: str) -> float:
    """The median for a plain client that polls every 8 ms."""
    times = []
    for _ in range(15):
        start = time.perf_counter()
        job = call(url, {"code": code})
        while job["state"] == "running":
            time.sleep(0.008)
            job = call(f"{url}/{job['id']}")
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def plain_client_ms(*sources: str) -> list[float]:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    recipe = BUILD / "libexec" / "sandproof" / "launchers" / "bwrap-hardened"
    with subprocess.Popen([EXAMPLE / "service.py", str(port), recipe], stderr=subprocess.DEVNULL,
                          env={**os.environ, "RUNNER_TOKENS": TOKEN}) as service:
        try:
            time.sleep(1)
            return [round_trip_ms(f"http://127.0.0.1:{port}/jobs", code) for code in sources]
        finally:
            service.kill()


def runner_ms(folder: Path) -> int:
    campaign(folder, "--target", str(EXAMPLE / "target.json"), "--only", "startup.latency")
    check = json.loads((folder / "out" / "report.json").read_text())["checks"][0]
    return int(re.findall(r"median (\d+) ms", check["reason"])[0])


def main(folder: Path) -> None:
    whole = campaign(folder, "--target", str(EXAMPLE / "target.json"))
    print(f"all checks, the example service: {whole.seconds:.1f} s (goal 30); {whole.counts()}")

    pack = subprocess.check_output([SANDPROOF, "pack", "--as", "python", "--only", "env.unlisted"],
                                   text=True, cwd=folder)
    ours = statistics.median(runner_ms(folder) for _ in range(5))
    same, empty = plain_client_ms(pack, "pass")
    print(f"one job: {ours:.0f} ms by the runner; {same:.0f} ms for a plain client with a pack, "
          f"{empty:.0f} ms with an empty program; the runner's share {1 - same / ours:.0%} "
          f"(goal 10%), with the pack's {1 - empty / ours:.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
        main(Path(name))
