"""What it costs to write, compare and merge reports, and how that grows with the checks."""

import hashlib
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SANDPROOF_BUILD", SOURCE / "build" / "release"))
ROUNDS = 15


def save(folder: Path, count: int, index: int, shards: int) -> Path:
    """One shard of a campaign of `count` checks, with evidence of the usual size."""
    report: dict[str, Any] = json.loads((SOURCE / "tests/samples/report-1.json").read_text())
    models = report["checks"]
    checks = [{**models[i % len(models)], "id": f"net.{i:05}", "reason": f"reason {i}"}
              for i in range(count)]
    report["checks"] = checks[index - 1::shards]
    report["shard"] = {"index": index, "count": shards, "selected": [c["id"] for c in checks]}
    files = {f"{check['id']}.json": os.urandom(2000) for check in report["checks"]}
    files["probe.bin"] = (BUILD / "libexec/sandproof/probes/probe").read_bytes()[:1 << 20]
    (folder / "evidence").mkdir(parents=True)
    for name, content in files.items():
        (folder / "evidence" / name).write_bytes(content)
    report["evidenceFiles"] = [{"name": name, "sha256": hashlib.sha256(content).hexdigest()}
                               for name, content in files.items()]
    (folder / "report.json").write_text(json.dumps(report))
    return folder


def milliseconds(*arguments: str | Path) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        process = subprocess.run([BUILD / "bin/sandproof", *arguments], stdout=subprocess.DEVNULL)
        times.append((time.perf_counter() - start) * 1000)
        assert process.returncode in (0, 1)
    return min(times)


def measure(scratch: Path, count: int) -> dict[str, float]:
    whole = save(scratch / "whole", count, 1, 1)
    shards = [save(scratch / str(index), count, index, 2) for index in (1, 2)]
    return {"report": milliseconds("report", whole, "--out", scratch / "out"),
            "diff": milliseconds("diff", whole, whole),
            "merge": milliseconds("merge", *shards, "--out", scratch / "out")}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        few, many = (measure(Path(scratch, str(count)), count) for count in (128, 1280))
    print(f"sandproof --version: {milliseconds('--version'):.1f} ms (least of {ROUNDS})")
    for name in few:
        print(f"{name}: {few[name]:.1f} ms for 128 checks, {many[name]:.1f} ms for 1280: "
              f"{many[name] / few[name]:.1f} times")


if __name__ == "__main__":
    main()
