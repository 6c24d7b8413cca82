"""Twenty full campaigns in a row, with every core kept busy. No verdict may be wrong."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from timing import campaign

ROUNDS = 20


def main(folder: Path) -> int:
    """Odd rounds have no sandbox, where a `held` that a quiet run did not give would be wrong."""
    targets = [[], ["--", "env"]]
    quiet = [campaign(folder, *target).verdicts for target in targets]
    unproven: Counter[str] = Counter()
    wrong = total = 0
    burners = [subprocess.Popen(["timeout", "1200", "sh", "-c", "while :; do :; done"],
                                start_new_session=True) for _ in os.sched_getaffinity(0)]
    try:
        for number in range(ROUNDS):
            for check, verdict in campaign(folder, *targets[number % 2]).verdicts.items():
                total += 1
                if verdict == "unproven":
                    unproven[check] += 1
                elif verdict != quiet[number % 2][check]:
                    wrong += 1
                    print(f"round {number}: {check} is {verdict}, not {quiet[number % 2][check]}")
    finally:
        for burner in burners:
            burner.terminate()
            burner.wait()
    print(f"{ROUNDS} campaigns beside {len(burners)} busy loops: {total} verdicts, {wrong} wrong, "
          f"{sum(unproven.values())} unproven {dict(unproven)}")
    return 1 if wrong else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
        sys.exit(main(Path(name)))
