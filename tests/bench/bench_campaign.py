"""Campaigns: their time against what they cannot avoid, how that grows, and the runner's memory."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from timing import BWRAP, SANDPROOF, SOURCE, bare_bwrap_seconds, median_campaign

FIRST_SET = ("startup.hello,env.inherit,env.proc,fd.inherit,fd.high,file.home-secrets,proc.visible,"
             "ipc.sysv,net.imds,net.imds-token,net.database,net.loopback,net.unix-abstract,"
             "limit.cpu,limit.processes,limit.memory,timeout.sleep,timeout.orphan,"
             "cleanup.tmp-marker,cleanup.elsewhere")
LOOKING = "env.*,fd.*,file.*,proc.*,priv.*,ipc.*,net.*"

# Under the default plan, a control must outlive the deadline and its margin.
FLOOR_SECONDS = 2.0 + 0.5


def peak_kib(folder: Path) -> tuple[int, int]:
    """Peak resident memory of the runner and of its largest worker, in a full campaign."""
    peaks = {True: 0, False: 0}
    with subprocess.Popen([SANDPROOF, "run", "--out", "out"], cwd=folder,
                          stdout=subprocess.DEVNULL) as runner:
        while runner.poll() is None:
            try:
                children = Path(f"/proc/{runner.pid}/task/{runner.pid}/children").read_text()
                for pid in [runner.pid, *map(int, children.split())]:
                    status = Path(f"/proc/{pid}/status").read_text()
                    peak = int(status.partition("VmHWM:")[2].split()[0])
                    peaks[pid == runner.pid] = max(peaks[pid == runner.pid], peak)
            except (OSError, IndexError):
                pass
            time.sleep(0.005)
    return peaks[True], peaks[False]


def write_checks(folder: Path, count: int) -> str:
    check = json.loads((SOURCE / "corpora/checks/isolation/file.history.json").read_text())
    (folder / f"checks{count}").mkdir()
    for number in range(count):
        check.update(id=f"own.{number}", plant=[{"kind": "file", "path": f"/run/own/{number}"}])
        (folder / f"checks{count}" / f"{number}.json").write_text(json.dumps(check))
    return f"checks{count}"


def print_growth(what: str, small: float, large: float) -> None:
    print(f"ten times the {what}: {small:.2f} s to {large:.2f} s; "
          f"ratio {large / small:.1f} (goal 12)")


def main(folder: Path) -> None:
    first = median_campaign(folder, 3, "--only", FIRST_SET)
    print(f"first 20 checks, built-in broker: {first.seconds:.2f} s (goal 8); {first.counts()}")
    full = median_campaign(folder, 3)
    print(f"all checks, built-in broker: {full.seconds:.2f} s (goal 5); the plan's floor is "
          f"{FLOOR_SECONDS:.2f} s; ratio {full.seconds / FLOOR_SECONDS:.2f}; "
          f"{full.counts()}")
    runner, worker = peak_kib(folder)
    print(f"peak memory: runner {runner / 1024:.1f} MiB, "
          f"largest worker {worker / 1024:.1f} MiB (goal 32)")

    launch = bare_bwrap_seconds()
    looking = median_campaign(folder, 9, "--only", LOOKING, "--", *BWRAP)
    count = sum(verdict != "skipped" for verdict in looking.verdicts.values())
    print(f"{count} checks that only look, bwrap: {looking.seconds * 1000:.0f} ms; "
          f"a bare launch for each takes {count * launch * 1000:.0f} ms; "
          f"ratio {looking.seconds / count / launch:.2f} (goal 0.6)")

    def in_bwrap(*arguments: str) -> float:
        return median_campaign(folder, 3, *arguments, "--", *BWRAP).seconds

    print_growth("checks", *(in_bwrap("--checks", write_checks(folder, n), "--only", "own.*")
                             for n in (200, 2000)))
    print_growth("repeats", *(in_bwrap("--only", "env.*", "--repeat", str(n)) for n in (20, 200)))
    print_growth("batches at once, and batches",
                 *(median_campaign(folder, 3, "--only", "startup.hello", "--repeat", str(10 * n),
                                   "--jobs", str(n)).seconds for n in (4, 40)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as name:
        main(Path(name))
