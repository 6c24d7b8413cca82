"""A campaign of source probes on Deno, beside as many bare starts as it has verdicts."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from timing import SOURCE, median_campaign


def main(folder: Path) -> None:
    lines = subprocess.check_output([SOURCE / "scripts" / "install-runtimes"], text=True)
    os.environ.update(line.split("=", 1) for line in lines.splitlines())
    for target in ("deno", "deno-hardened"):
        run = median_campaign(folder, 3, "--target", target)
        count = sum(verdict in ("held", "breached") for verdict in run.verdicts.values())
        start = time.perf_counter()
        for _ in range(count):
            subprocess.run(["deno", "run", "--ext=js", "-"], input=b"", check=True)
        bare = time.perf_counter() - start
        print(f"{count} verdicts (goal 40) on {target}: {run.seconds:.1f} s (goal 10); as many "
              f"bare starts take {bare:.1f} s; ratio {run.seconds / bare:.1f}; {run.counts()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
        main(Path(name))
