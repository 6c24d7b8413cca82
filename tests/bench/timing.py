"""Times campaigns, for the benchmarks."""

import json
import os
import statistics
import subprocess
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SANDPROOF_BUILD", SOURCE / "build" / "release"))
SANDPROOF = str(BUILD / "bin" / "sandproof")
BWRAP = ["bwrap", "--unshare-all", "--ro-bind", "{probes}", "{probes}", "--proc", "/proc",
         "--dev", "/dev", "--tmpfs", "/tmp"]


@dataclass
class Run:
    seconds: float
    verdicts: dict[str, str]
    first_line: str

    def counts(self) -> str:
        return ", ".join(f"{n} {verdict}" for verdict, n in Counter(self.verdicts.values()).items())


def campaign(folder: Path, *arguments: str) -> Run:
    start = time.perf_counter()
    process = subprocess.run([SANDPROOF, "run", "--out", "out", *arguments], cwd=folder,
                             stdout=subprocess.PIPE, text=True, check=False)
    seconds = time.perf_counter() - start
    assert process.returncode in (0, 1, 3), process
    checks = json.loads((folder / "out" / "report.json").read_text())["checks"]
    return Run(seconds, {check["id"]: check["verdict"] for check in checks},
               process.stdout.splitlines()[0])


def median_campaign(folder: Path, rounds: int, *arguments: str) -> Run:
    runs = [campaign(folder, *arguments) for _ in range(rounds)]
    return sorted(runs, key=lambda run: run.seconds)[rounds // 2]


def bare_bwrap_seconds() -> float:
    probes = str(BUILD / "libexec" / "sandproof" / "probes")
    command = [word.replace("{probes}", probes) for word in BWRAP] + [probes + "/hello"]
    times = []
    for _ in range(100):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
