#!/usr/bin/env python3
"""Plants each bug of fuzz/planted in a copy of the source, and times each engine's search for it.

Every search starts from the seeds that do not trigger the bug, on one core, and ends at the first
finding or after 60 seconds of CPU time. That time includes the engine's start.
Names of bugs as arguments select them.
"""

import argparse
import ctypes
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Optional

SOURCE = Path(__file__).resolve().parents[2]
MOST_SECONDS = 60
PR_SET_CHILD_SUBREAPER = 36
BUILDS = {"libfuzzer": ["libfuzzer"], "afl": ["afl", "cmplog"]}
# The options that a campaign gives libFuzzer along with the mutator.
WITH_THE_MUTATOR = ["-" + option
                    for option in (SOURCE / "runner/fuzz/libfuzzer.options").read_text().split()]
QUIET = {
    "AFL_NO_UI": "1", "AFL_SKIP_CPUFREQ": "1", "AFL_NO_AFFINITY": "1", "AFL_CMPLOG_ONLY_NEW": "1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1", "AFL_BENCH_UNTIL_CRASH": "1",
    "ASAN_OPTIONS": "abort_on_error=1:symbolize=0:detect_leaks=0:malloc_context_size=0:"
                    "quarantine_size_mb=32",
}


def cpu_seconds(pid: int) -> float:
    """Of a living process and all that it has started, ended or not."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in children)


def end_orphans() -> None:
    """AFL++ leaves the stopped child of its cmplog server behind."""
    while children := Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
        for child in map(int, children):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


class Copy:
    """The source and its fuzz build, in which one file at a time is changed and compiled again."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / "source"
        self.work = folder / "work"
        self.seeds = folder / "seeds"
        self.build = self.root / "build" / "fuzz"
        self.programs = self.build / "libexec" / "sandproof" / "fuzz"
        shutil.copytree(SOURCE, self.root, ignore=shutil.ignore_patterns("build", ".git"))
        self.run("cmake", "--preset", "fuzz", f"-DSANDPROOF_CJSON_SOURCE={SOURCE}/build/cjson")
        self.run("cmake", "--build", self.build, "--target",
                 *(f"harnesses-{name}-configure" for name in ("libfuzzer", "afl", "cmplog")))

    def run(self, *command: object, **variables: str) -> None:
        done = subprocess.run(list(map(str, command)), cwd=self.root, env=os.environ | variables,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode != 0:
            sys.exit(done.stdout)

    def compile(self, harness: str, engines: list[str]) -> None:
        for name in {"libfuzzer", *(name for engine in engines for name in BUILDS[engine])}:
            self.run("cmake", "--build", self.build / "fuzz" / name, "--target", f"fuzz-{harness}",
                     "fuzz-afl-mutator", **({"AFL_LLVM_CMPLOG": "1"} if name == "cmplog" else {}))

    def replay(self, harness: str, *inputs: Path) -> Optional[str]:
        """What the first failing input shows, or None."""
        done = subprocess.run([self.programs / "libfuzzer" / harness, *inputs], cwd=self.root,
                              env=os.environ | {"ASAN_OPTIONS": "symbolize=0"},
                              capture_output=True, text=True, errors="replace")
        found = re.search(r"ORACLE ([\w-]+)|Sanitizer: ([\w-]+)|runtime (error)", done.stderr)
        return (found[found.lastindex or 0] if found else "crash") if done.returncode else None

    def choose_seeds(self, harness: str) -> None:
        shutil.rmtree(self.seeds, ignore_errors=True)
        self.seeds.mkdir()
        for seed in (self.root / "corpora" / "fuzz" / harness).glob("seeds/*"):
            if not self.replay(harness, seed):
                shutil.copy(seed, self.seeds)
        if not any(self.seeds.iterdir()):
            sys.exit(f"every seed of {harness} triggers the bug")

    def command(self, engine: str, harness: str, mutator: bool, seed: int) -> list[str]:
        data = self.root / "corpora" / "fuzz" / harness
        program = str(self.programs / engine / harness)
        if engine == "libfuzzer":
            return [program, f"-seed={seed}", "-max_len=4096", f"-dict={data}/words.dict",
                    *(WITH_THE_MUTATOR if mutator else []), f"-artifact_prefix={self.work}/",
                    str(self.work), str(self.seeds)]
        return ["afl-fuzz", "-i", str(self.seeds), "-o", str(self.work), "-M", "main",
                "-s", str(seed), "-t", "2000", "-x", str(data / "words.dict"),
                "-c", str(self.programs / "cmplog" / harness), "--", program]

    def search(self, engine: str, harness: str, mutator: bool, seed: int) -> tuple[float, str]:
        """The CPU time to the first finding and what it is, or infinity."""
        variables = {"SANDPROOF_FUZZ_NO_MUTATOR": "1"}
        if mutator:
            variables = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(self.programs / "afl" / "mutator.so"),
                         "SANDPROOF_FUZZ_HARNESS": harness}
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir()
        process = subprocess.Popen(self.command(engine, harness, mutator, seed),
                                   cwd=self.work, env=os.environ | QUIET | variables,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        spent = 0.0
        while os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
            spent = max(spent, cpu_seconds(process.pid))
            if spent > MOST_SECONDS:
                process.send_signal(signal.SIGINT)
                process.wait()
                return float("inf"), ""
            time.sleep(0.05)
        spent = max(spent, cpu_seconds(process.pid))
        process.wait()
        found = [*self.work.glob("crash-*"), *self.work.glob("main/crashes/id*")]
        shown = self.replay(harness, *found) if found else None
        if not shown:
            sys.exit(f"{engine} stopped on {harness} with no finding that replays")
        return spent, shown


def header(patch: Path, name: str) -> str:
    return re.findall(rf"^{name}: (.*)$", patch.read_text(), re.MULTILINE)[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bugs", nargs="*")
    parser.add_argument("--mutator", choices=["with", "without"], action="append")
    parser.add_argument("--engine", choices=list(BUILDS), action="append")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    engines = options.engine or list(BUILDS)
    patches = [patch for patch in sorted((SOURCE / "fuzz" / "planted").glob("*.patch"))
               if not options.bugs or patch.stem in options.bugs]
    times: dict[tuple[str, str], list[float]] = {
        (engine, mode): [] for mode in options.mutator or ["with", "without"]
        for engine in engines}

    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    print("| bug | kind | harness | caught by |", " | ".join(map(" ".join, times)), "|", flush=True)
    with tempfile.TemporaryDirectory(prefix="sandproof-planted-") as folder:
        copy = Copy(Path(folder))
        for patch in (copy.root / "fuzz" / "planted" / each.name for each in patches):
            harness = header(patch, "Harness")
            copy.run("patch", "-p1", "-i", patch)
            copy.compile(harness, engines)
            copy.choose_seeds(harness)
            results = [copy.search(engine, harness, mode == "with", options.seed)
                       for engine, mode in times]
            end_orphans()
            for column, (seconds, _) in zip(times.values(), results):
                column.append(seconds)
            print("|", patch.stem, "|", header(patch, "Kind"), "|", harness, "|",
                  ", ".join(sorted({shown for _, shown in results if shown})), "|",
                  " | ".join(f"{s:.1f}" if shown else "-" for s, shown in results), "|", flush=True)
            copy.run("patch", "-p1", "-R", "-i", patch)

    short = False
    for (engine, mode), column in times.items():
        found = sum(seconds <= MOST_SECONDS for seconds in column)
        short |= mode == "with" and found < 0.9 * len(column)
        print(f"{engine} {mode} the mutator: {found} of {len(column)} found, "
              f"median {statistics.median(column):.1f} s")
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
