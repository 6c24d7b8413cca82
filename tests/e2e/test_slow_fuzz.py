"""The shipped harnesses under both engines, and the files that other systems fuzz them with."""

import json
import os
import shutil
import subprocess
import zipfile

import test_fuzz
from support import SOURCE, ScratchTest, need_tool

HARNESSES = sorted(path.stem for path in (SOURCE / "fuzz/harness").glob("*.c"))


class EnginesTest(ScratchTest):
    def run_well(self, *command, **options):
        done = subprocess.run(command, text=True, errors="replace", stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, **options)
        self.assertEqual(done.returncode, 0, done.stdout[-8000:])

    def test_a_short_campaign_runs_every_harness_under_each_engine(self):
        self.run_well(SOURCE / "scripts/fuzz", "--seconds", "25", "--seed", "1",
                      "--out", self.scratch)
        runs = json.loads((self.scratch / "fuzz.json").read_text())["runs"]
        self.assertEqual([(run["engine"], run["harness"]) for run in runs],
                         [(engine, name) for engine in ("libfuzzer", "afl") for name in HARNESSES])
        for run in runs:
            self.assertGreater(run["edges"], 20, run["harness"])

    def test_without_the_source_of_cjson_the_build_says_where_to_get_it(self):
        done = subprocess.run(["cmake", "-S", SOURCE, "-B", self.scratch / "build",
                               "-DSANDPROOF_FUZZ_ENGINE=-fsanitize=fuzzer",
                               f"-DSANDPROOF_CJSON_SOURCE={self.scratch}/missing"],
                              capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("scripts/fuzz", done.stderr)

    def test_the_oss_fuzz_script_builds_fuzzers_that_run_elsewhere(self):
        out = self.scratch / "out"
        out.mkdir()
        flags = "-O1 -fsanitize=address -fsanitize=fuzzer-no-link"
        self.run_well(SOURCE / ".clusterfuzzlite/build.sh", cwd=SOURCE, env=os.environ | {
            "CC": need_tool("clang"), "CXX": need_tool("clang++"), "CFLAGS": flags,
            "CXXFLAGS": flags, "LIB_FUZZING_ENGINE": "-fsanitize=fuzzer", "SANITIZER": "address",
            "SRC": str(SOURCE.parent), "WORK": str(self.scratch / "work"), "OUT": str(out)})
        shutil.rmtree(self.scratch / "work")
        out = out.rename(self.scratch / "moved")
        for name in HARNESSES:
            zipfile.ZipFile(out / f"{name}_seed_corpus.zip").extractall(self.scratch / name)
            self.assertIn("max_len", (out / f"{name}.options").read_text())
            self.run_well(out / name, "-runs=200", "-seed=1", f"-dict={out / name}.dict",
                          self.scratch / name, cwd=self.scratch)
            libraries = subprocess.check_output(["ldd", out / name], text=True)
            for line in libraries.splitlines():
                if any(library in line for library in ("cjson", "microhttpd", "mnl")):
                    self.assertIn(str(out), line)

    def test_the_workflows_pass_actionlint(self):
        actionlint = shutil.which("actionlint") or SOURCE / "build/actionlint/bin/actionlint"
        if not os.path.exists(actionlint):  # Debian has none
            self.run_well(need_tool("micromamba"), "create", "-y", "-p", actionlint.parents[1],
                          "-c", "conda-forge", "actionlint")
        self.run_well(actionlint, *(SOURCE / ".github/workflows").glob("*.yml"),
                      SOURCE / "corpora/templates/github-fuzz.yml")


class HangTest(test_fuzz.FuzzTest):
    """Each hang begins within the campaign's one second, and takes longer than that to show."""

    def test_an_input_that_hangs_at_the_end_is_a_finding(self):
        findings = self.fuzz(1, *test_fuzz.faulty(), env=test_fuzz.fault("hang"))
        self.assertEqual(list(findings), ["timeout"])

    def test_a_request_without_a_reply_at_the_end_is_a_finding(self):
        broker = shutil.copy(SOURCE / "tests/fuzz/mute_broker.py", self.scratch)
        target = self.target("/usr/bin/python3", broker)
        self.assertIn("reply-count: a request got no reply", self.fuzz(1, "--target", target))
