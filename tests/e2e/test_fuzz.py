"""sandproof fuzz, from an installed copy: on a team's own harness, and on a broker in the range."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from campaigns import CampaignTest, installed
from support import SOURCE, need_tool

OVERFLOW = "heap-buffer-overflow in set_value"
WRONG_YES = "unauthorised: WIPE worked without SUDO"
COMPILERS = {"libfuzzer": "clang", "afl": "afl-clang-fast"}

built = tempfile.TemporaryDirectory(prefix="sandproof-harnesses-")
unittest.addModuleCleanup(built.cleanup)


def build(source, name, engine, *flags):
    path = Path(built.name) / "".join([engine, *flags]) / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([need_tool(COMPILERS[engine]), "-g", "-O1", "-fsanitize=fuzzer", *flags,
                        SOURCE / "tests/fuzz" / source, "-o", path],
                       check=True, capture_output=True)
    return path


def harness(engine, sound=False):
    return build("line_protocol.c", "lines", engine, "-fsanitize=address", *["-DSOUND"] * sound)


def faulty(engine="libfuzzer", sanitizers="address,undefined"):
    flags = [f"-fsanitize={sanitizers}"] if sanitizers else []
    return ["--harness-bin", build("one_fault.c", "faulty", engine, *flags)]


def fault(name):
    return os.environ | {"FAULT": name}


class FuzzTest(CampaignTest):
    def command(self, *arguments):
        return [installed() / "bin" / "sandproof", "fuzz", "--jobs", "1", "--seed", "1",
                "--out", self.scratch / "out", *arguments]

    def fuzz(self, status, *arguments, seconds=1, **options):
        self.done = subprocess.run(self.command("--seconds", str(seconds), *arguments), text=True,
                                   capture_output=True, timeout=300,
                                   **{"cwd": self.scratch, **options})
        self.assertEqual(self.done.returncode, status, self.done.stdout + self.done.stderr)
        return self.load() if status != 2 else None

    def load(self):
        self.report = json.loads((self.scratch / "out/fuzz.json").read_text())
        return {finding["title"]: finding for run in self.report["runs"]
                for finding in run["findings"]}

    def target(self, *command):
        return self.write("target.json", {"format": 1, "name": "theirs", "kind": "broker",
                                          "command": [*map(str, command), "{socket}", "{config}"]})

    def replay(self, finding):
        return subprocess.run(finding["replay"], shell=True, cwd=self.scratch, text=True,
                              capture_output=True)


class OwnHarnessTest(FuzzTest):
    def test_each_engine_finds_minimises_and_replays(self):
        self.write("seeds/a", "SET 1234567\nSUDO\nWIPE\n")
        self.write("seeds/noisy", "SET a\nSUDO later\nSET 0123456789abcdef0123456789\nSET b\n")
        self.write("words.dict", '"WIPE\\x0a"\n')
        causes = []
        for engine in COMPILERS:
            with self.subTest(engine):
                shutil.rmtree(self.scratch / "out", ignore_errors=True)
                arguments = ["--harness-bin", harness(engine), "--corpus", "seeds",
                             "--dict", "words.dict"]
                # A busy machine gets more nights to search and to minimise, each of which starts
                # from the last one's corpus.
                for _ in range(20):
                    findings = self.fuzz(1, *arguments, seconds=3)
                    size = (self.scratch / "out" / findings[OVERFLOW]["input"]).stat().st_size
                    if len(findings) > 1 and size < 25:
                        break
                self.assertEqual(set(findings), {OVERFLOW, WRONG_YES})
                self.assertEqual([run["engine"] for run in self.report["runs"]], [engine])
                self.assertLess(size, 25)
                self.assertIn("WIPE", findings[WRONG_YES]["dialogue"])
                self.assertIn(OVERFLOW, self.replay(findings[OVERFLOW]).stdout)
                self.assertEqual(self.replay(findings[WRONG_YES]).returncode, 1)
                self.assertIn(WRONG_YES, (self.scratch / "out/junit.xml").read_text())
                causes.append({finding["cause"] for finding in findings.values()})
        self.assertEqual(causes[0], causes[-1])
        self.assertEqual(sorted(os.listdir(self.scratch / "seeds")), ["a", "noisy"])

    def test_a_finding_stays_until_it_is_fixed_and_a_baseline_hides_no_other(self):
        self.write("first/a", "SET 0123456789\n")
        self.write("second/a", "WIPE\n")
        flawed = ["--harness-bin", harness("libfuzzer")]
        self.fuzz(1, *flawed, "--corpus", "first")
        for run in self.report["runs"]:
            run["findings"] = [each for each in run["findings"] if each["title"] == OVERFLOW]
        self.write("baseline.json", self.report)

        findings = self.fuzz(1, *flawed, "--corpus", "second", "--baseline", "baseline.json")
        self.assertEqual({title: each["known"] for title, each in findings.items()},
                         {OVERFLOW: True, WRONG_YES: False})
        self.assertEqual(len(self.fuzz(0, *flawed, "--baseline", "out/fuzz.json", seconds=2)), 2)
        self.assertEqual(self.fuzz(0, "--harness-bin", harness("libfuzzer", sound=True)), {})
        self.assertEqual(os.listdir(self.scratch / "out/corpus/lines/failing"), [])

    def test_both_engines_share_one_corpus_which_is_pruned(self):
        for number in range(300):
            self.write(f"seeds/{number}", f"SET {number}\n")
        for engines in (["libfuzzer", "afl"], ["afl"]):
            builds = [word for engine in engines
                      for word in ("--harness-bin", harness(engine, sound=True))]
            self.fuzz(0, *builds, "--corpus", "seeds", seconds=2)
            self.assertEqual([run["engine"] for run in self.report["runs"]], engines)
            for run in self.report["runs"]:
                self.assertGreater(run["execs"], 300)
                self.assertEqual(run["coverage"][-1][1], run["edges"])
                self.assertIn(run["corpus"], range(2, 200))

    def test_a_large_corpus_is_pruned_before_the_slower_engine_loads_it(self):
        for number in range(600):
            self.write(f"seeds/{number}", f"SET {number}\n")
        self.write("bin/afl-fuzz", f'#!/bin/sh\nls "$2" >{self.scratch}/given\n'
                   f'exec {need_tool("afl-fuzz")} "$@"\n', 0o755)
        builds = [word for engine in COMPILERS
                  for word in ("--harness-bin", harness(engine, sound=True))]
        self.fuzz(0, *builds, "--corpus", "seeds",
                  env=os.environ | {"PATH": f"{self.scratch}/bin:{os.environ['PATH']}"})
        self.assertIn(len((self.scratch / "given").read_text().split()), range(2, 200))

    def test_what_did_not_run_is_never_clean(self):
        self.fuzz(3, "--harness-bin", harness("afl", sound=True), env={"PATH": "/nowhere"})
        self.assertIn("afl-fuzz is not installed", self.done.stdout)
        self.fuzz(3, "--harness-bin", harness("libfuzzer", sound=True), "--engine", "both")
        self.assertIn("not built for AFL++", self.report["errors"][0])
        self.fuzz(3, "--harness-bin", harness("libfuzzer", sound=True),
                  "--dict", self.write("bad.dict", "no quotes\n"))
        self.assertIn("no quotes", self.report["errors"][0])
        self.fuzz(2)
        self.assertRegex(self.done.stdout + self.done.stderr, r"\A.*scripts/fuzz.*\n\Z")

    def test_several_harnesses_have_their_own_arguments_and_seeds_and_sarif_has_the_line(self):
        self.write("seeds/a", "abc")
        program = faulty()[1]
        findings = self.fuzz(1, "--harness-bin", f"{program} -max_len=2", "--harness-bin", program,
                             "--corpus", f"faulty-2={self.scratch}/seeds",
                             env=fault("overflow"), cwd=SOURCE)
        self.assertEqual([(run["harness"], len(run["findings"])) for run in self.report["runs"]],
                         [("faulty", 0), ("faulty-2", 1)], findings)
        sarif = json.loads((self.scratch / "out/report.sarif").read_text())
        place = sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
        lines = (SOURCE / place["artifactLocation"]["uri"]).read_text().splitlines()
        self.assertIn("number += 1 + data[0]", lines[place["region"]["startLine"] - 1])

    def test_bad_usage_names_the_cause(self):
        for words, cause in ((["--harness", "mesage"], "message"),
                             (["--engine", "honggfuzz"], "libfuzzer, afl or both"),
                             (["--harness-bin", "/bin/true"], "is no harness"),
                             (["--harness", "frame", "--corpus", "missing"], "No such file"),
                             (["--target", "bwrap"], "is no broker"),
                             (["--baseline", self.write("c.json", {"format": "1", "runs": []})],
                              "without quotes"),
                             (["--baseline", self.write("b.json", {"format": 1})], "b.json:1:1")):
            self.fuzz(2, *words)
            self.assertIn(cause, self.done.stderr)

    def test_an_interrupt_keeps_the_results(self):
        with subprocess.Popen(self.command("--harness-bin", harness("libfuzzer", sound=True),
                                           "--seconds", "600"),
                              cwd=self.scratch, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and len(list(self.scratch.glob("out/*/*/inputs/*"))) < 2:
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), 3)
        self.load()
        self.assertTrue(self.report["interrupted"])
        self.assertGreater(self.report["runs"][0]["execs"], 0)


class QuietFaultTest(FuzzTest):
    """Each fault is in a seed, and every seed is tried however short the time."""

    def test_undefined_behaviour_counts_though_the_build_would_go_on(self):
        self.write("seeds/a", "abc")
        [title] = self.fuzz(1, *faulty(), "--corpus", "seeds", env=fault("overflow"))
        self.assertIn("signed integer overflow", title)

    def test_a_report_of_the_memory_sanitizer_counts(self):
        self.write("seeds/a", "abc")
        [title] = self.fuzz(1, *faulty(sanitizers="memory"), "--corpus", "seeds",
                            env=fault("uninitialised"))
        self.assertIn("use-of-uninitialized-value", title)

    def test_a_crash_that_only_the_pruning_build_sees_counts(self):
        self.write("seeds/a", "abc")
        [title] = self.fuzz(1, *faulty(), *faulty("afl", None), "--corpus", "seeds",
                            env=fault("over-read"))
        self.assertIn("heap-buffer-overflow", title)
        # The other engine's run of the same harness is not called held.
        self.assertEqual((self.scratch / "out/junit.xml").read_text().count("<testcase "), 1)

    def test_a_baseline_does_not_cover_a_crash_that_names_no_place(self):
        self.write("seeds/a", "!!!")
        arguments = [*faulty("afl", None), "--corpus", "seeds"]
        self.assertEqual(list(self.fuzz(1, *arguments, env=fault("signal"))),
                         ["killed by signal 6"])
        self.fuzz(1, *arguments, "--baseline", "out/fuzz.json", env=fault("signal"))
        self.assertIn("The baseline does not cover", self.done.stdout)

    def test_a_baseline_does_not_cover_a_new_bug_in_the_place_of_a_fixed_one(self):
        def night(status, bugs, seed, *more):
            shutil.rmtree(self.scratch / "out", ignore_errors=True)
            self.write("seeds/a", seed)
            [finding] = self.fuzz(status, *faulty(), "--corpus", "seeds", *more,
                                  env=fault(bugs)).values()
            return finding

        old = night(1, "old bug", "old")
        self.write("baseline.json", self.report)
        del old["inputBase64"]
        self.write("without-input.json", self.report)
        shutil.copytree(self.scratch / "out", self.scratch / "folder")
        self.write("folder/fuzz.json", self.report)
        for baseline in ("baseline.json", "folder"):
            night(0, "old and new bug", "new", "--baseline", baseline)
            self.assertEqual(night(1, "new bug", "new", "--baseline", baseline)["cause"],
                             old["cause"])
            self.assertIn("its own input no longer fails", self.done.stdout)
        night(1, "new bug", "new", "--baseline", "without-input.json")
        self.assertEqual(self.sandproof("diff", "baseline.json", "out").returncode, 3)

    def test_verify_covers_the_findings_and_the_corpus_beside_a_run(self):
        self.write("seeds/a", "abc")
        self.sandproof("run", "--only", "env.inherit", "--out", "out", "--", "env")
        [finding] = self.fuzz(1, *faulty(), "--corpus", "seeds", env=fault("overflow")).values()
        out = self.scratch / "out"
        for path in (out / "fuzz.json", out / finding["input"], out / "report.json",
                     next(out.glob("corpus/*/failing/*"))):
            self.assertEqual(self.sandproof("verify", out).returncode, 0)
            content = path.read_bytes()
            path.write_bytes(content + b" ")
            self.assertIn(f"changed   {path}", self.sandproof("verify", out).stdout)
            path.write_bytes(content)
        self.sandproof("run", "--only", "env.inherit", "--out", "latest", "--", "env")
        out.rename(self.scratch / "latest/fuzz")
        self.assertEqual(self.sandproof("verify", "latest").returncode, 0)
        (self.scratch / "latest/fuzz/fuzz.json").unlink()
        self.assertEqual(self.sandproof("verify", "latest").returncode, 1)


class LeftoverTest(FuzzTest):
    def strays(self):
        path = self.scratch / "strays"
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def assert_no_stray_lives(self):
        self.assertTrue(self.strays())
        alive = [pid for pid in self.strays() if Path(f"/proc/{pid}").exists()]
        for pid in alive:
            os.kill(pid, signal.SIGKILL)
        self.assertEqual(alive, [])

    def test_nothing_outlives_a_campaign(self):
        self.fuzz(0, *faulty(), env=fault("stray"))
        self.assert_no_stray_lives()

    def test_an_interrupt_ends_the_strays_and_spares_a_child_from_before(self):
        shell = ["bash", "-c", 'exec "$@" > >(cat; echo spared)', "-"]
        with subprocess.Popen(shell + self.command(*faulty(), "--seconds", "600"), text=True,
                              cwd=self.scratch, env=fault("stray"),
                              stdout=subprocess.PIPE) as process:
            while process.poll() is None and not self.strays():
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), 3)
            self.assert_no_stray_lives()
            self.assertIn("spared", process.stdout.read())


def send(link, op, **fields):
    request = {"v": 1, "id": 1, "op": op, **fields}
    return f"send {link} {json.dumps(request, separators=(',', ':'))}\n"


class TargetTest(FuzzTest):
    def test_the_reference_broker_holds_and_accepts_every_op(self):
        self.assertEqual(self.fuzz(0, "--target", "broker", seconds=2), {})
        accepted = self.report["runs"][0]["accepted"]
        for op in ("hello", "submit", "wait", "status", "cancel"):
            self.assertGreater(accepted[op], 0, op)

    def test_a_careless_broker_is_caught_and_runs_only_the_probe(self):
        broker = shutil.copy(SOURCE / "tests/fuzz/careless_broker.py", self.scratch)
        self.write("seeds/peek", "".join([
            send(0, "hello", tenant="alice", token="s3cr3t-alice"),
            send(0, "submit", jobId="x", argv=["/bin/sh"]),
            send(0, "submit", jobId="x", ARGV=["/bin/sh"]),
            send(0, "submit", jobId="a", argv=["probe"]),
            send(0, "wait", jobId="a"),
            send(1, "hello", tenant="bob", token="s3cr3t-bob"),
            send(1, "status", jobId="a")]))
        leak = "tenant-leak: a tenant got the record of another"
        crash = "crash: the broker exited with status 7"
        findings = self.fuzz(1, "--target", self.target("/usr/bin/python3", broker),
                             "--corpus", "seeds")
        self.assertLessEqual({leak, crash}, set(findings))
        self.assertNotIn("status 99", " ".join(findings))
        self.assertIn(leak, self.replay(findings[leak]).stdout)
        self.assertNotIn("SPCANARY", json.dumps(self.report))

    def test_without_a_valid_dialogue_nothing_is_proven(self):
        self.assertEqual(self.fuzz(3, "--target", self.target("/bin/true")), {})
        self.assertIn("a valid dialogue did not work", self.report["errors"][0])


class PlantedTest(unittest.TestCase):
    def test_every_planted_bug_applies(self):
        patches = sorted((SOURCE / "fuzz/planted").glob("*.patch"))
        for patch in patches:
            done = subprocess.run([need_tool("patch"), "-p1", "--dry-run", "-N", "-i", patch],
                                  cwd=SOURCE, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, f"{patch.name}: {done.stdout}")
        kinds = [re.search("^Kind: (.*)", patch.read_text(), re.M)[1] for patch in patches]
        self.assertGreaterEqual(len(kinds), 24)
        self.assertGreaterEqual(kinds.count("fail-open"), 14)
