"""What batches save: the checks that only look, against a sandbox that takes 250 ms to start."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SANDPROOF_BUILD", SOURCE / "build" / "release"))

START_SECONDS = 0.25
ROUNDS = 5
CHECKS = "env.*,fd.*,file.*,proc.*,priv.*,ipc.*"
TARGET = {
    "format": 1,
    "base": "bwrap-hardened",
    "command": ["sh", "-c", f'sleep {START_SECONDS}; exec "$@"', "slow",
                "{libexec}/launchers/bwrap-hardened", "probes={probes}", "{limits}", "--"],
}


def run_once(folder: Path) -> tuple[float, int]:
    """Returns the seconds that the run took, and how many checks got a verdict."""
    start = time.perf_counter()
    subprocess.run([BUILD / "bin" / "sandproof", "run", "--target", "./slow.json", "--only", CHECKS,
                    "--out", "out"], cwd=folder, stdout=subprocess.DEVNULL, check=False)
    seconds = time.perf_counter() - start
    checks = json.loads((folder / "out" / "report.json").read_text())["checks"]
    unproven = [check["id"] for check in checks if check["verdict"] == "unproven"]
    assert not unproven, f"a run that proves nothing is no measure: {unproven}"
    return seconds, sum(check["verdict"] != "skipped" for check in checks)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
        folder = Path(name)
        (folder / "slow.json").write_text(json.dumps(TARGET))
        runs = [run_once(folder) for _ in range(ROUNDS)]
    seconds, count = statistics.median(runs[i][0] for i in range(ROUNDS)), runs[0][1]
    print(f"slow target: {count} checks in {seconds:.2f} s (goal 1.5 s); a launch for each would "
          f"take {count * START_SECONDS:.1f} s; ratio {seconds / (count * START_SECONDS):.2f}")


if __name__ == "__main__":
    main()
