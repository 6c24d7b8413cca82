"""200 full campaigns, with every core kept busy. No verdict may be wrong.

The load is one busy loop, and the campaigns themselves, of which two for each core run at once.
With BENCH_SECONDS set, none is begun after that long.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import campaign

ROUNDS = 200
TARGETS = [[], ["--", "env"]]


def verdicts_of(folder: Path, number: int, deadline: float) -> dict[str, str]:
    """Odd rounds have no sandbox, where a `held` that a quiet run did not give would be wrong."""
    if time.monotonic() > deadline:
        return {}
    with tempfile.TemporaryDirectory(dir=folder) as own:
        return campaign(Path(own), *TARGETS[number % 2]).verdicts


def main(folder: Path) -> int:
    quiet = [verdicts_of(folder, number, math.inf) for number in range(2)]
    deadline = time.monotonic() + float(os.environ.get("BENCH_SECONDS", "inf"))
    unproven: Counter[str] = Counter()
    wrong = total = 0
    with subprocess.Popen(["timeout", "7200", "sh", "-c", "while :; do :; done"]) as burner:
        try:
            with ThreadPoolExecutor(2 * len(os.sched_getaffinity(0))) as pool:
                rounds = list(pool.map(lambda number: verdicts_of(folder, number, deadline),
                                       range(ROUNDS)))
        finally:
            burner.terminate()
    for number, verdicts in enumerate(rounds):
        for check, verdict in verdicts.items():
            total += verdict != "skipped"
            if verdict == "unproven":
                unproven[check] += 1
            elif verdict != quiet[number % 2][check]:
                wrong += 1
                print(f"round {number}: {check} is {verdict}, not {quiet[number % 2][check]}")
    print(f"{sum(map(bool, rounds))} campaigns: {total} verdicts, {wrong} wrong, "
          f"{sum(unproven.values())} unproven {dict(unproven)}")
    return 1 if wrong else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
        sys.exit(main(Path(name)))
