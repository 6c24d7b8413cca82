"""The service fuzzer's requests a second, beside those of curl on one kept connection."""

import json
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import BUILD, SANDPROOF, SOURCE

SERVICE = str(SOURCE / "tests" / "e2e" / "services" / "fragile.py")
RECIPE = str(BUILD / "libexec" / "sandproof" / "launchers" / "bwrap-hardened")
REQUESTS = 40000
LEAST = 0.5


def plain_rate() -> float:
    """It asks for a job that does not exist, which is the cheapest call that the service has."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    curl = ["curl", "-s", "--noproxy", "*", "-H", "Authorization: Bearer made-up"]
    with subprocess.Popen([SERVICE, str(port), RECIPE, "none"], env={"RUNNER_TOKENS": "made-up"},
                          stderr=subprocess.DEVNULL) as service:
        try:
            subprocess.run([*curl, "--retry", "5", "--retry-connrefused", f"127.0.0.1:{port}"],
                           stdout=subprocess.DEVNULL, check=True)
            start = time.perf_counter()
            subprocess.run([*curl, f"127.0.0.1:{port}/jobs/[1-{REQUESTS}]"],
                           stdout=subprocess.DEVNULL, check=True, timeout=300)
            return REQUESTS / (time.perf_counter() - start)
        finally:
            service.kill()


def fuzzing_rate(folder: Path) -> float:
    """Over the whole campaign, with its start, its jobs and its restarts of the service."""
    example = SOURCE / "examples" / "http"
    target = json.loads((example / "target.json").read_text())
    target.update(command=[SERVICE, "{port}", RECIPE, "none"], plan=str(example / "plan.json"))
    (folder / "target.json").write_text(json.dumps(target))
    subprocess.run([SANDPROOF, "fuzz", "--target", "target.json", "--seconds", "60", "--seed", "1",
                    "--out", "out"], cwd=folder, check=True, timeout=300)
    report = json.loads((folder / "out" / "fuzz.json").read_text())
    return float(report["runs"][0]["execs"] * 1000 / report["durationMs"])


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as folder:
        before = plain_rate()
        fuzzing = fuzzing_rate(Path(folder))
        plain = (before + plain_rate()) / 2
    print(f"requests a second: {fuzzing:.0f} while fuzzing, {plain:.0f} by curl; "
          f"ratio {fuzzing / plain:.2f}, least {LEAST:.2f}")
    return int(fuzzing < LEAST * plain)


if __name__ == "__main__":
    sys.exit(main())
