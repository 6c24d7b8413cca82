#!/usr/bin/env python3
"""A campaign from the seeds alone, and the lines of the broker that its corpus reaches."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = SOURCE / "build" / "fuzz-coverage"
HARNESSES = ["config", "dialogue", "frame", "message", "policy"]
GROUPS = {
    "protocol, policy and jobs": (95, ["broker/protocol", "broker/policy", "broker/jobs"]),
    "frame decoder and validator": (97, ["lib/frame.c", "lib/json_strict.c"]),
}


def run(*command: object, **variables: str) -> str:
    return subprocess.run(list(map(str, command)), cwd=SOURCE, env=os.environ | variables,
                          text=True, errors="replace", check=True, capture_output=True).stdout


def measure(out: Path, work: Path) -> bool:
    """Prints the coverage of a campaign's corpus, and returns whether it is enough."""
    run("cmake", "-S", SOURCE, "-B", BUILD, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug",
        "-DCMAKE_C_COMPILER=clang", "-DSANDPROOF_FUZZ_ENGINE=-fsanitize=fuzzer",
        "-DSANDPROOF_INSTRUMENT=-fprofile-instr-generate -fcoverage-mapping",
        f"-DSANDPROOF_FUZZ_OUTPUT={BUILD}/harnesses")
    run("cmake", "--build", BUILD, "--target", *(f"fuzz-{name}" for name in HARNESSES))
    for name in HARNESSES:
        run(BUILD / "harnesses" / name, *(out / "corpus" / name / "inputs").iterdir(),
            LLVM_PROFILE_FILE=str(work / f"{name}.profraw"))
    run("llvm-profdata", "merge", "-o", work / "all.profdata", *work.glob("*.profraw"))

    enough = True
    for group, (least, paths) in GROUPS.items():
        data = json.loads(run("llvm-cov", "export", "-summary-only", BUILD / "harnesses/dialogue",
                              *(f"-object={BUILD}/harnesses/{name}" for name in HARNESSES),
                              f"-instr-profile={work}/all.profdata", *paths))["data"][0]
        lines = data["totals"]["lines"]
        enough &= lines["percent"] >= least
        print(f"{group}: {lines['covered']} of {lines['count']} lines, {lines['percent']:.1f}% "
              f"(at least {least}%); {data['totals']['branches']['percent']:.1f}% of branches")
        for file in data["files"]:
            lines = file["summary"]["lines"]
            if lines["covered"] < lines["count"]:
                print(f"    {Path(file['filename']).relative_to(SOURCE)}: "
                      f"{lines['count'] - lines['covered']} not reached")
    return enough


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", default="1800")
    parser.add_argument("--of", type=Path, help="only measure the campaign in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sandproof-bench-") as folder:
        out = options.of.resolve() if options.of else SOURCE / "results" / "latest" / "fuzz-bench"
        status = 0
        if not options.of:
            status = subprocess.call([SOURCE / "scripts" / "fuzz", "--seconds", options.seconds,
                                      "--out", out, "--keep", Path(folder) / "corpus"])
        return int(not measure(out if options.of else Path(folder), Path(folder)) or status != 0)


if __name__ == "__main__":
    sys.exit(main())
