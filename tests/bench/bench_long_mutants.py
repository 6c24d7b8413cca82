#!/usr/bin/env python3
"""Measures how many mechanical mutants of the broker's core the harnesses catch.

All mutants are compiled into one copy of the source, behind a switch. A corpus is grown from the
seeds with the switch off. Each mutant of the sample then meets the inputs that reach it, some of
them again under ASan and UBSan, and libFuzzer, until a harness fails. Budgets are counts of
executions, not time. Mutants in fuzz/equivalent-mutants.json are left out of the score.
"""

import argparse
import hashlib
import json
import os
import pickle
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Optional

import mutants
from mutants import Mutant

SOURCE = Path(__file__).resolve().parents[2]
FOLDERS = ["broker/protocol", "broker/policy", "broker/jobs"]
GOAL = 0.95
# The executions that grow each harness's corpus.
GROWTH = {"dialogue": 30_000, "message": 30_000, "policy": 30_000, "config": 30_000}
MOST_COSTLY = 40  # grown inputs that are replayed with sanitizers, or that a search starts from
BUILDS = {
    "plain": "-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth "
             f"-fsanitize-coverage-ignorelist={SOURCE}/fuzz/engine/unguided.txt",
    "sanitized": "-fsanitize=address,undefined -fno-sanitize-recover=all",
}
# A mutant may loop, or allocate, without end.
# The bounds on time are in CPU seconds, so that a busy machine catches no mutant.
MOST_SECONDS = 1800
REPLAY_SECONDS = {"plain": 6, "sanitized": 30}
SEARCH_SECONDS = 30
BOUNDS = [f"-timeout={MOST_SECONDS}", "-rss_limit_mb=1024", "-malloc_limit_mb=512",
          # libFuzzer's report of a crash can wait for ever on the lock of a damaged heap.
          *(f"-handle_{name}=0" for name in ("segv", "bus", "abrt", "ill", "fpe"))]
OPTIONS = ["-" + option
           for option in (SOURCE / "runner/fuzz/libfuzzer.options").read_text().split()]


def write_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        path.write_bytes(content)


def list_mutants(folder: Path) -> list[Mutant]:
    files = sorted(file for part in FOLDERS for file in (SOURCE / part).glob("*.[ch]"))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, [Path(mutants.__file__), *files])))
    kept = folder / f"mutants-{digest.hexdigest()}"
    if not kept.exists():
        folder.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(
            [mutant for file in files if file.suffix == ".c"
             for mutant in mutants.find(SOURCE, str(file.relative_to(SOURCE)))]))
    found: list[Mutant] = pickle.loads(kept.read_bytes())
    assert len(found) <= mutants.MOST
    return found


class Copy:
    """The source with its mutants, its two builds and its corpus."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.root = folder / "source"
        self.mutants = list_mutants(folder)
        self.seeds = {harness: sorted((SOURCE / "corpora/fuzz" / harness).glob("*/*"))
                      for harness in GROWTH}
        self.reached: dict[str, dict[Path, bytes]] = {}
        shutil.copytree(SOURCE, self.root, ignore=shutil.ignore_patterns("build", ".git"),
                        copy_function=self.copy_file, dirs_exist_ok=True)
        write_if_changed(self.root / "broker/jobs/mutant_switch.c", mutants.SWITCH.encode())

    def copy_file(self, source: str, copy: str) -> None:
        file = str(Path(source).relative_to(SOURCE))
        own = [each for each in enumerate(self.mutants) if each[1].file == file]
        text = Path(source).read_bytes().decode("latin-1")
        write_if_changed(Path(copy), (mutants.weave(text, own) if own else text).encode("latin-1"))

    def build(self) -> None:
        for name, flags in BUILDS.items():
            build = self.folder / name
            for command in (
                    ["-S", self.root, "-B", build, "-GNinja", "-DCMAKE_C_COMPILER=clang",
                     "-DCMAKE_BUILD_TYPE=Fuzz", "-DCMAKE_C_FLAGS_FUZZ=-O1",
                     f"-DSANDPROOF_INSTRUMENT={flags}", "-DSANDPROOF_FUZZ_ENGINE=-fsanitize=fuzzer",
                     "-DCMAKE_EXE_LINKER_FLAGS=-Wl,--wrap=LLVMFuzzerTestOneInput",
                     f"-DSANDPROOF_FUZZ_OUTPUT={build}/harnesses",
                     f"-DSANDPROOF_CJSON_SOURCE={SOURCE}/build/cjson"],
                    ["--build", build, "-j1", "--target", *(f"fuzz-{each}" for each in GROWTH)]):
                done = subprocess.run(["cmake", *map(str, command)], stdout=subprocess.PIPE,
                                      stderr=subprocess.STDOUT, text=True, timeout=MOST_SECONDS)
                if done.returncode != 0:
                    sys.exit(done.stdout)

    def run(self, build: str, harness: str, *arguments: object, seconds: int = 0,
            **variables: str) -> Optional[str]:
        """What made the harness fail, or None."""
        seconds = seconds or REPLAY_SECONDS[build]
        done = subprocess.run(
            [self.folder / build / "harnesses" / harness, *BOUNDS, *map(str, arguments)],
            cwd=self.folder, timeout=MOST_SECONDS, capture_output=True, text=True, errors="replace",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1)),
            env=os.environ | variables | {"ASAN_OPTIONS": "symbolize=0:malloc_context_size=2",
                                          "UBSAN_OPTIONS": "symbolize=0"})
        if done.returncode == -signal.SIGXCPU:
            return "hang"
        found = re.search(r"ORACLE .*|(Sanitizer|libFuzzer): [\w -]+|runtime error", done.stderr)
        return (found[0] if found else "crash") if done.returncode else None

    def fuzz(self, harness: str, into: Path, runs: int, inputs: list[Path], seconds: int,
             **variables: str) -> Optional[str]:
        listing = self.folder / "inputs"
        listing.write_text(",".join(map(str, inputs)))
        shutil.rmtree(into, ignore_errors=True)
        into.mkdir(parents=True)
        return self.run("plain", harness, "-seed=1", f"-runs={runs}", "-max_len=4096", "-reload=0",
                        f"-dict={SOURCE}/corpora/fuzz/{harness}/words.dict", *OPTIONS,
                        f"-seed_inputs=@{listing}", into, seconds=seconds, **variables)

    def grow_corpus(self) -> None:
        """A corpus from an earlier run in the same folder is used as it is."""
        for harness, runs in GROWTH.items():
            grown, reached = self.folder / "corpus" / harness, self.folder / "reached"
            failure = not grown.exists() and self.fuzz(harness, grown, runs, self.seeds[harness],
                                                       MOST_SECONDS)
            inputs = self.seeds[harness] + sorted(grown.iterdir())
            failure = (failure or self.run("sanitized", harness, *inputs)
                       or self.run("plain", harness, "-detect_leaks=0", *inputs,
                                   MUTANTS_REACHED=str(reached)))
            if failure:
                sys.exit(f"{harness} fails with no mutant: {failure}")
            with reached.open("rb") as file:
                self.reached[harness] = {each: file.read(mutants.MOST) for each in inputs}

    def catch(self, mutant: Mutant, runs: int) -> tuple[str, str]:
        """The stage that catches the mutant, and how; the stage is empty if none does."""
        number = self.mutants.index(mutant)
        reaching = {harness: inputs for harness, reached in self.reached.items()
                    if (inputs := [each for each in reached if reached[each][number]])}
        few = {harness: inputs[:MOST_COSTLY + len(set(inputs) & set(self.seeds[harness]))]
               for harness, inputs in reaching.items()}
        for build, corpus in (("plain", reaching), ("sanitized", few)):
            for harness, inputs in corpus.items():
                if failure := self.run(build, harness, *inputs, MUTANT=str(number)):
                    return f"{build} replay", f"{harness}: {failure}"
        for harness, inputs in few.items() if runs else []:
            if failure := self.fuzz(harness, self.folder / "found", runs, inputs,
                                    SEARCH_SECONDS * (1 + runs // 10_000), MUTANT=str(number)):
                return "fuzzing", f"{harness}: {failure}"
        return "", "" if reaching else "not reached"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="puts the mutants in order")
    parser.add_argument("--skip", type=int, default=0, help="leaves out the first in that order")
    parser.add_argument("--count", type=int, default=400, help="and takes so many")
    parser.add_argument("--runs", type=int, default=1000, help="executions to fuzz a survivor")
    parser.add_argument("--work", type=Path, help="keeps the builds and the corpus here")
    options = parser.parse_args()
    listed = json.loads((SOURCE / "fuzz/equivalent-mutants.json").read_text())["mutants"]
    stages: Counter[str] = Counter()
    wrongly_listed = 0

    with tempfile.TemporaryDirectory(prefix="sandproof-mutants-") as folder:
        copy = Copy((options.work or Path(folder)).resolve())
        ordered = sorted(copy.mutants, key=lambda mutant: mutant.rank(options.seed))
        sample = ordered[options.skip:options.skip + options.count]
        print(f"{len(sample)} of {len(ordered)} mutants:",
              dict(Counter(mutant.kind for mutant in sample)), flush=True)
        for name in listed.keys() - {mutant.name for mutant in ordered}:
            print("listed as equivalent, and no longer there:", name)
        copy.build()
        copy.grow_corpus()
        for mutant in sample:
            stage, how = copy.catch(mutant, 0 if mutant.name in listed else options.runs)
            if stage and mutant.name in listed:
                wrongly_listed += 1
                print("listed as equivalent, and caught:", mutant.name)
            stage = stage or ("equivalent" if mutant.name in listed else "survived")
            stages[stage] += 1
            print(stage, mutant.name, how, sep="\t", flush=True)

    changing = len(sample) - stages["equivalent"]
    caught = changing - stages["survived"]
    print(dict(stages))
    print(f"caught {caught} of {changing} that change behaviour: {caught / changing:.1%}, "
          f"goal {GOAL:.0%}")
    return int(caught < GOAL * changing or wrongly_listed > 0)


if __name__ == "__main__":
    sys.exit(main())
