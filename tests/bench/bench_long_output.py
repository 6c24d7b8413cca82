"""What 5,000 jobs with 100 kB of output each leave in the broker's state folder."""

import importlib
import sys
import tempfile
from pathlib import Path

from timing import BUILD, SOURCE

JOBS = 5000


def main(folder: Path) -> None:
    sys.path.insert(0, str(SOURCE / "tests" / "e2e"))
    wire = importlib.import_module("broker_client")
    broker = wire.Broker(BUILD / "bin" / "sandproof-broker", folder, {})
    try:
        client = broker.connect()
        printed = sum(len(client.run(["head", "-c", "100000", "/dev/zero"])["stdout"])
                      for _ in range(JOBS))
        left = sum(file.stat().st_blocks * 512 for file in broker.state.iterdir())
    finally:
        broker.kill()
    print(f"{JOBS} jobs printed {printed >> 20} MiB and left {left >> 20} MiB; "
          "the default budget for output is 256 MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
        main(Path(name))
