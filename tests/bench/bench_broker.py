"""The broker's cost for each job, its memory, and how soon it stops a memory ramp."""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SANDPROOF_BUILD", SOURCE / "build" / "release"))
sys.path.insert(0, str(SOURCE / "tests" / "e2e"))
wire = importlib.import_module("broker_client")

ROUNDS = 200
PAUSE = 0.01  # lets the kernel finish one side's teardown before the other is timed


def milliseconds(action: Callable[[], object]) -> float:
    time.sleep(PAUSE)
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def empty_job(client: Any) -> None:
    result = client.run(["/bin/true"])
    assert result["status"] == "Completed", result


def measure_latency(client: Any) -> None:
    bwrap = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "/bin/true"]
    pairs = [(milliseconds(lambda: empty_job(client)),
              milliseconds(lambda: subprocess.run(bwrap, check=True))) for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(side) for side in zip(*pairs))
    print(f"broker: empty job {ours:.2f} ms; bare bwrap {theirs:.2f} ms; "
          f"ratio {ours / theirs:.2f} (goal 0.75)")


def measure_memory(client: Any, pid: int) -> None:
    resident = []
    for count in 1000 - ROUNDS, 9000:
        for _ in range(count):
            empty_job(client)
        resident.append(wire.resident_kb(pid) / 1024)
    print(f"broker: resident with 10,000 stored jobs {resident[1]:.1f} MiB; with 1,000 "
          f"{resident[0]:.1f} MiB; ratio {resident[1] / resident[0]:.2f} (goal 1.0, under 32 MiB)")


def measure_overshoot(client: Any) -> None:
    ramp = ["dd", "if=/dev/zero", "of=/dev/null", "bs=512M", "count=1"]
    results = [client.run(ramp) for _ in range(10)]
    assert all(result["reason"] == "memory" for result in results), results
    worst = max(result["peakMemoryKb"] for result in results) / 1024
    print(f"broker: worst of 10 memory ramps stopped at {worst:.0f} MiB; limit 256 MiB; "
          f"ratio {worst / 256:.2f} (goal 1.1)")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as folder:
        broker = wire.Broker(BUILD / "bin" / "sandproof-broker", Path(folder),
                             {"limits": {"cpuMs": 30000, "wallMs": 30000}})
        try:
            client = broker.connect()
            measure_latency(client)
            measure_memory(client, broker.process.pid)
            measure_overshoot(client)
        finally:
            broker.kill()


if __name__ == "__main__":
    main()
