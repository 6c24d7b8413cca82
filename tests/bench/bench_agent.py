"""A whole campaign on Codex's sandbox under the plan agent-shell, as an ordinary user."""

import json
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from timing import BUILD, SOURCE

sys.path.insert(0, str(SOURCE / "scripts" / "lib"))
from agent_runs import run_as_agent  # noqa: E402

ROUNDS = 3


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
        out = Path(name) / "out"
        times = [run_as_agent(BUILD, ["--target", "codex"], out) for _ in range(ROUNDS)]
        checks = json.loads((out / "report.json").read_text())["checks"]
    counts = Counter(check["verdict"] for check in checks)
    assert counts["held"] and not counts["unproven"], f"this run is no measure: {counts}"
    print(f"agent-shell on Codex: {len(checks) - counts['skipped']} checks in "
          f"{statistics.median(times):.1f} s (goal 15 s); from {min(times):.1f} to "
          f"{max(times):.1f} s")


if __name__ == "__main__":
    main()
