"""How the time of the shortest fuzz campaign grows with its corpus, under each engine."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from timing import SANDPROOF, SOURCE

COMPILERS = {"libfuzzer": "clang", "afl": "afl-clang-fast"}
SIZES = (2000, 20000)


def campaign_seconds(folder: Path, harness: Path, count: int) -> float:
    """It copies the seeds, tries each once, and prunes them."""
    out = folder / f"{harness.name}-{count}"
    start = time.perf_counter()
    subprocess.run([SANDPROOF, "fuzz", "--harness-bin", harness, "--corpus", folder / str(count),
                    "--seconds", "1", "--jobs", "1", "--out", out],
                   stdout=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - start
    report = json.loads((out / "fuzz.json").read_text())
    assert report["runs"][0]["execs"] >= count > report["runs"][0]["corpus"], report
    return seconds


def main(folder: Path) -> None:
    for count in SIZES:
        (folder / str(count)).mkdir()
        for number in range(count):
            (folder / str(count) / str(number)).write_text(f"SET {number}\n")
    for engine, compiler in COMPILERS.items():
        subprocess.run([compiler, "-O1", "-fsanitize=fuzzer,address", "-DSOUND", "-o",
                        folder / engine, SOURCE / "tests/fuzz/line_protocol.c"],
                       capture_output=True, check=True)
        small, large = (campaign_seconds(folder, folder / engine, count) for count in SIZES)
        print(f"{SIZES[0]} to {SIZES[1]} seeds, {engine}: {small:.2f} s to {large:.2f} s; "
              f"ratio {large / small:.1f} (goal 12)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
        main(Path(name))
