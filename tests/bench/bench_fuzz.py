#!/usr/bin/env python3
"""What the oracles cost: the harnesses' rates against one that only calls cJSON, and AFL++'s
stability. Rates are per second of CPU time, so other load disturbs them little."""

import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = SOURCE / "build" / "fuzz"
PROGRAMS = BUILD / "libexec" / "sandproof" / "fuzz"
DATA = SOURCE / "corpora" / "fuzz"
SETTINGS = {
    "AFL_NO_UI": "1", "AFL_SKIP_CPUFREQ": "1", "AFL_NO_AFFINITY": "1", "SANDPROOF_FUZZ_COUNT": "1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
    "AFL_CUSTOM_MUTATOR_LIBRARY": str(PROGRAMS / "afl" / "mutator.so"),
    "ASAN_OPTIONS": "abort_on_error=1:symbolize=0:quarantine_size_mb=32",
}


def program(engine: str, harness: str) -> Path:
    if harness == "baseline":
        return BUILD / "fuzz" / engine / "fuzz" / harness
    return PROGRAMS / engine / harness


def timed(*command: object, **variables: str) -> tuple[float, str]:
    """The CPU time of a command, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), env=os.environ | SETTINGS | variables, text=True,
                          errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0:
        sys.exit(done.stdout[-4000:])
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def number(text: str, name: str) -> float:
    return float(re.findall(rf"{name} *: ([\d.]+)", text)[0])


def fuzz(work: Path, harness: str, data: Path, runs: int) -> tuple[float, str]:
    corpus = work / harness
    corpus.mkdir()
    return timed(program("libfuzzer", harness), f"-runs={runs}", "-seed=1", "-max_len=4096",
                 f"-dict={data}/words.dict", f"-artifact_prefix={work}/", corpus, data / "seeds")


def stability(work: Path, harness: str) -> float:
    timed("afl-fuzz", "-i", DATA / harness / "seeds", "-o", work / f"afl-{harness}", "-E", "20000",
          "-s", "1", "-t", "2000", "--", program("afl", harness), SANDPROOF_FUZZ_HARNESS=harness)
    return number((work / f"afl-{harness}" / "default" / "fuzzer_stats").read_text(), "stability")


def main() -> int:
    subprocess.run([SOURCE / "scripts" / "fuzz", "--help"], check=True, stdout=subprocess.DEVNULL)
    rows: list[tuple[str, float, float, float]] = []
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as folder:
        work = Path(folder)
        runs = 200000
        fuzzing = {name: runs / fuzz(work, name, DATA / "message", runs)[0]
                   for name in ("baseline", "message")}
        seconds, output = fuzz(work, "dialogue", DATA / "dialogue", 20000)
        inputs = sorted((work / "message").iterdir())
        same = {name: 300 * len(inputs) / timed(program("libfuzzer", name), "-runs=300", *inputs)[0]
                for name in fuzzing}
        rows.append(("message, on the same inputs", same["message"], same["baseline"], 0.5))
        rows.append(("message, fuzzing from the same seeds", fuzzing["message"],
                     fuzzing["baseline"], 0.5))
        rows.append(("dialogue, messages while fuzzing", number(output, "messages") / seconds,
                     fuzzing["baseline"], 0.2))
        stable = {data.name: stability(work, data.name) for data in sorted(DATA.iterdir())}

    print(f"{'libFuzzer with ASan and UBSan':40}{'a second':>10}{'cJSON alone':>13}  ratio  least")
    for name, rate, baseline, least in rows:
        print(f"{name:40}{rate:10.0f}{baseline:13.0f}{rate / baseline:7.2f}{least:7.2f}")
    print("AFL++ stability:", ", ".join(f"{name} {share:.2f}%" for name, share in stable.items()))
    slow = any(rate < least * baseline for _, rate, baseline, least in rows)
    return int(slow or min(stable.values()) < 98)


if __name__ == "__main__":
    sys.exit(main())
