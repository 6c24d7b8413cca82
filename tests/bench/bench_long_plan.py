"""A full campaign under real-life limits, against what it says beforehand."""

import json
import tempfile
from pathlib import Path

from timing import SOURCE, campaign

LIMITS = {"memoryMb": 2048, "wallMs": 30000, "cpuMs": 10000, "processes": 256, "diskMb": 512}

with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
    plan = json.loads((SOURCE / "corpora/plans/broker.json").read_text())
    Path(name, "plan.json").write_text(json.dumps({**plan, "name": "real life", "limits": LIMITS}))
    run = campaign(Path(name), "--plan", "plan.json")
    print(f"{run.first_line}\n{LIMITS}: {run.seconds:.0f} s (goal 100); {run.counts()}")
