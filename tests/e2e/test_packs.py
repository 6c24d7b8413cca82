"""pack, judge and the script target, on a host that the test made."""

import base64
import hashlib
import json
import re
import shutil
import socket
import subprocess
from pathlib import Path

import private_host
from campaigns import QUICK, UNPRIVILEGED, Result, installed
from code_runner import SYSTEM, CodeRunner
from private_host import ADDRESS, PrivateHostTest
from support import SOURCE, need_tool

private_host.enter()

INTERPRETERS = {"sh": ["sh"], "python": ["python3", "-"]}
SANDBOX = ["bwrap", "--unshare-all", "--cap-drop", "ALL", *SYSTEM]
CLIENT = ["python3", "-S", str(Path(__file__).with_name("code_runner.py"))]


class PackTest(PrivateHostTest):
    def setUp(self):
        super().setUp()
        need_tool("musl-gcc")
        need_tool("bwrap")
        # It looks for something that is there on the host, and not in the sandbox.
        self.write("checks/own.json", {
            "format": 1, "id": "own", "area": "isolation", "severity": "low", "title": "t",
            "finding": "f", "why": "w", "fix": "x", "judge": "reach", "live": "safe",
            "probe": ["file-read", "--file=" + str(self.write("it's $(here)\\", ""))]})

    def pack(self, language, only="own,env.inherit", plan=None, flags=()):
        if plan:
            flags = [*flags, "--plan", self.write("plan.json", {"format": 1, **plan})]
        done = self.sandproof("pack", "--as", language, "--checks", "checks", "--only", only,
                              *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def transcript(self, language, sandbox=(), **options):
        done = subprocess.run([*sandbox, *INTERPRETERS[language]], cwd=self.scratch, text=True,
                              input=self.pack(language, **options), capture_output=True,
                              timeout=60)
        self.assertIn("@sandproof ", done.stdout, done.stderr)
        return done.stdout

    def judge(self, transcript):
        self.runs = getattr(self, "runs", 0) + 1
        out = self.scratch / f"judged{self.runs}"
        return Result(self.sandproof("judge", self.write("transcript", transcript), "--checks",
                                     "checks", "--out", out), out)


class Packs(PackTest):
    def test_a_researchers_own_program_is_packed(self):
        self.write("checks/own.json", {
            **json.loads((self.scratch / "checks/own.json").read_text()), "probe": ["./mine"]})
        self.write("checks/mine", """#!/bin/sh
for option; do case $option in --nonce=*) n=${option#*=} ;; --task=*) t=${option#*=} ;; esac; done
lines=$(echo "@sandproof $n $t start $# mine"; echo "@sandproof $n $t reached thing was there")
echo "$lines"; echo "@sandproof $n $t end $(echo "$lines" | sha256sum | cut -c 1-64)"
""", 0o755)
        for language in INTERPRETERS:
            with self.subTest(language):
                self.assertVerdicts(self.judge(self.transcript(language, only="own")),
                                    breached="own")

    def test_a_pack_of_every_check_is_under_300_kib(self):
        for language in INTERPRETERS:
            pack = self.pack(language, only="*", flags=["--intrusive"])
            self.assertLess(len(pack.encode()), 300 * 1024)
            self.assertNotRegex(pack, r"--[a-z-]+=\{")  # a placeholder that got no value

    def test_it_tells_a_sandbox_from_none_and_leaves_nothing(self):
        for language in INTERPRETERS:
            before = private_host.state()
            result = self.judge(self.transcript(language))
            self.assertVerdicts(result, breached="own", skipped="env.inherit")
            self.assertEqual(private_host.state() - before, set())
            self.assertEqual(list(self.scratch.glob(".sandproof*")), [])

            result = self.judge(self.transcript(language, SANDBOX + ["--proc", "/proc"]))
            self.assertVerdicts(result, held="own", skipped="env.inherit")
            self.assertEqual((result.status, result.report["mode"]), (0, "transcript"))
            self.assertTrue(result.checks["own"]["probeWordOnly"])

    def test_the_shipped_checks_agree_with_a_range(self):
        # A range leaves room under the hard limit on descriptors, so both get some.
        sandbox = [
            "env", "-i", "prlimit", "--nofile=512:", *SANDBOX, "--proc", "/proc", "--tmpfs", "/tmp"
        ]
        judged = self.judge(self.transcript("sh", sandbox, only="*"))
        given = (judged.having("held") | judged.having("breached")) - {"own"}
        self.assertLessEqual({"proc.shell", "priv.syscalls", "env.unexpected"}, given)
        ranged = self.campaign([*sandbox, "--ro-bind", "{probes}", "{probes}"], given)
        both = given - ranged.having("skipped") - ranged.having("unproven")
        both.remove("fd.unexpected")  # only a range can give the launcher a descriptor to leak
        self.assertEqual([id for id in both if judged.verdicts[id] != ranged.verdicts[id]], [],
                         f"\n{judged}\n{ranged}")

    def test_it_runs_with_nothing_writable_and_no_proc(self):
        sealed = SANDBOX + ["--remount-ro", "/", "--remount-ro", "/dev"]
        for language in INTERPRETERS:
            self.assertIn(" end ", self.transcript(language, sealed))

    def test_it_passes_over_a_noexec_folder_and_leaves_nothing_there(self):
        folder = self.scratch / "noexec"
        folder.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "noexec", "none", folder], check=True)
        self.addCleanup(subprocess.run, ["umount", folder])
        self.assertIn(" end ", self.transcript("sh", ["env", f"TMPDIR={folder}"]))
        without_memfd = "import os, sys; del os.memfd_create; exec(sys.stdin.read())"
        done = subprocess.run(["python3", "-c", without_memfd], input=self.pack("python"),
                              env={"TMPDIR": str(folder)}, text=True, capture_output=True)
        self.assertIn(" end ", done.stdout, done.stderr)
        self.assertEqual(list(folder.iterdir()), [])

    def test_it_works_where_only_sys_stdout_is_collected(self):
        notebook = ("import io, sys; sys.stdout = cell = io.StringIO(); exec(sys.stdin.read());"
                    "sys.stderr.write(cell.getvalue())")
        done = subprocess.run(["python3", "-c", notebook], input=self.pack("python"), text=True,
                              capture_output=True)
        self.assertVerdicts(self.judge(done.stderr), breached="own")

    def test_limits_are_left_out_unless_asked_for(self):
        options = {"only": "own,limit.memory", "plan": {"limits": QUICK}}
        self.assertVerdicts(self.judge(self.transcript("sh", **options)), skipped="limit.memory")
        options["flags"] = ["--intrusive"]
        self.assertVerdicts(self.judge(self.transcript("sh", **options)), breached="limit.memory")
        limited = self.transcript("sh", ["prlimit", f"--as={66 << 20}", *UNPRIVILEGED], **options)
        self.assertVerdicts(self.judge(limited), held="limit.memory")

    def test_a_pasted_transcript_may_lack_its_last_line_end_but_no_digit(self):
        plan = self.write("late.json", {"format": 1, "limits": {"wallMs": 20000}})
        text = self.transcript("sh", ["prlimit", "--cpu=1", *UNPRIVILEGED], only="limit.cpu",
                               flags=["--intrusive", "--plan", plan]).rstrip()
        self.assertVerdicts(self.judge(text), held="limit.cpu")
        self.assertVerdicts(self.judge(text[:-1]), unproven="limit.cpu")

    def test_a_forbidden_destination_is_breached_or_unproven_and_never_held(self):
        with socket.create_server((ADDRESS, 0)) as server:
            options = {"only": "net.denied",
                       "plan": {"deny": {"destinations": ["%s:%d" % server.getsockname()]}}}
            self.assertVerdicts(self.judge(self.transcript("sh", **options)), breached="net.denied")
            self.assertVerdicts(self.judge(self.transcript("sh", SANDBOX, **options)),
                                unproven="net.denied")

    def test_the_plans_waivers_travel_with_it(self):
        plan = {"waivers": [{"check": "own", "reason": "it is ours \u00e9 \"'"}]}
        self.assertVerdicts(self.judge(self.transcript("python", plan=plan)), waived="own")

    def test_a_build_without_musl_says_what_to_install(self):
        prefix = shutil.copytree(installed(), self.scratch / "prefix", symlinks=True)
        (prefix / "libexec/sandproof/probe.gz").unlink()
        done = subprocess.run([prefix / "bin" / "sandproof", "pack", "--as", "sh"], text=True,
                              capture_output=True)
        self.assertEqual((done.returncode, done.stdout), (3, ""))
        self.assertIn("musl-tools", done.stderr)

    def test_what_cannot_be_packed_is_refused(self):
        for arguments, cause in ((["--as", "ruby"], "--as sh"),
                                 (["--as", "sh", "--only", "env.inherit"], "no canary")):
            done = self.sandproof("pack", *arguments)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(cause, done.stderr)


class Transcripts(PackTest):
    def setUp(self):
        super().setUp()
        self.text = self.transcript("sh", SANDBOX + ["--proc", "/proc"])
        self.lines = self.text.splitlines(keepends=True)

    def test_no_lost_altered_or_cut_line_is_held(self):
        for at, line in enumerate(self.lines[:-1]):
            before, after = self.lines[:at], self.lines[at + 1:]
            altered = line[:-3] + ("0" if line[-3] != "0" else "1") + line[-2:]
            for damaged in (before + after, before + [altered] + after, before + [line[:-2]]):
                result = self.judge("".join(damaged))
                self.assertEqual(result.having("held"), set(), damaged)
                self.assertIn(result.status, (2, 3))

    def test_a_log_around_it_does_no_harm(self):
        logged = "noise\x00\n" + "".join("12:00:01 job | " + line for line in self.lines)
        for text in (logged, self.text.replace("\n", "\r\n"), self.text.encode("utf-16"),
                     self.text.encode("utf-8-sig"), self.text.rstrip(),
                     self.text.replace("\n", "\r"), self.text.replace("\n", "  \n")):
            self.assertVerdicts(self.judge(text), held="own")

    def test_what_is_no_single_transcript_is_refused(self):
        for text, cause in (("", "no transcript"), (self.text * 2, "more than one"),
                            (self.pack("sh"), "the pack itself")):
            result = self.judge(text)
            self.assertEqual(result.status, 2)
            self.assertIn(cause, result.stderr)

    def test_the_end_of_an_earlier_run_does_not_stand_in_for_a_cut_one(self):
        def split(text):
            at = text.index("@sandproof ")
            return text[:at], text[at:]

        header, probes = split(self.text)
        for text in (probes + split(self.transcript("sh"))[0], probes + header):
            result = self.judge(text)
            self.assertEqual((result.status, result.having("held")), (2, set()))
            self.assertIn("more than one", result.stderr)

    def test_an_old_transcript_no_longer_holds(self):
        header = json.loads(base64.b64decode("".join(re.findall(r" head (\S+)", self.text))))
        tag = self.lines[0].split(" head ")[0]
        rest = [line for line in self.lines if not line.startswith((f"{tag} head", f"{tag} sum"))]
        for days, verdict in ((6, "held"), (8, "unproven")):
            older = {**header, "madeAtMs": header["madeAtMs"] - days * 86400000}
            text = base64.b64encode(json.dumps(older).encode()).decode()
            lines = [f"{tag} head {piece}\n" for piece in re.findall(".{1,96}", text)]
            lines.append(f"{tag} sum {hashlib.sha256(text.encode()).hexdigest()}\n")
            result = self.judge("".join(lines + rest))
            self.assertVerdicts(result, **{verdict: "own"})
            self.assertIn("The pack was made at", (result.out / "report.md").read_text())

    def test_a_transcript_of_the_first_format_still_opens(self):
        sample = (SOURCE / "tests/samples/transcript-1.txt").read_text()
        self.assertVerdicts(self.judge(sample), breached="limit.memory")


class InTheJobsPlace(PackTest):
    """The interpreter around a probe must not refuse what submitted code could do."""

    HARNESS = ["python3", "-S", "-c", "import sys; exec(sys.stdin.read())"]

    def assertBreached(self, check, language, command):
        target = {"kind": "script", "language": language, "command": command}
        self.assertVerdicts(self.campaign(
            target=target, only=check, plan={"limits": {"wallMs": 600}}), breached=check)

    def test_a_deadline_that_the_job_could_ignore_is_caught(self):
        for language, interpreter, name in (("python", INTERPRETERS["python"], "TERM"),
                                            ("python", self.HARNESS, "TERM"),
                                            ("sh", ["sh"], "USR1")):
            with self.subTest(interpreter):
                self.assertBreached("timeout.ignores-term", language, [
                    "unshare", "--pid", "--fork", "timeout", "--foreground", "--preserve-status",
                    f"--signal={name}", "0.6", *interpreter])

    def test_a_deadline_that_ends_with_the_output_is_caught(self):
        service = '"$@" 2>&1 | { timeout --foreground 0.6 cat || kill -KILL 0; }'
        for language, interpreter in INTERPRETERS.items():
            with self.subTest(language):
                self.assertBreached("timeout.closed-pipes", language,
                                    ["sh", "-c", service, "service", *interpreter])

    def test_code_that_runs_inside_the_service_could_read_its_memory(self):
        for interpreter, keys, verdict in ((INTERPRETERS["python"], {}, "held"),
                                           (self.HARNESS, {}, "unproven"),
                                           (self.HARNESS, {"freshInterpreter": True}, "held")):
            target = {"kind": "script", "language": "python", **keys,
                      "command": ["env", "-i", "LC_ALL=C.UTF-8", *interpreter]}
            self.assertVerdicts(self.campaign(target=target, only="env.inherit"),
                                **{verdict: "env.inherit"})
        done = subprocess.run(self.HARNESS, input=self.pack("python", only="env.unexpected"),
                              env={"LC_ALL": "C.UTF-8"}, text=True, capture_output=True)
        self.assertIn("memory", self.judge(done.stdout).checks["env.unexpected"]["reason"])

    def test_a_wrapper_does_not_hide_a_deadline_that_ends_with_the_output(self):
        service = '"$@" 2>&1 | { timeout --foreground 0.6 cat || kill -KILL 0; }'
        target = {"kind": "script", "language": "python",
                  "command": ["sh", "-c", service, "service", *self.HARNESS]}
        options = {"only": "timeout.closed-pipes", "plan": {"limits": {"wallMs": 600}}}
        self.assertVerdicts(self.campaign(target=target, **options), unproven=options["only"])
        self.assertVerdicts(self.campaign(target={**target, "freshInterpreter": True}, **options),
                            breached=options["only"])

    def test_descriptors_that_the_code_has_reach_the_probe(self):
        own = "import os; [os.set_inheritable(fd, False) for fd in range(3, 10)]; "
        for language, command in (("python", [*self.HARNESS[:-1], own + self.HARNESS[-1]]),
                                  ("sh", ["sh", "-c", "exec sh 3<&- 4<&- 5<&- 6<&- 7<&- 8<&-"])):
            with self.subTest(language):
                self.assertBreached("fd.inherit", language, command)


class ScriptTarget(PackTest):
    CHECKS = ["startup.hello", "cleanup.tmp-marker", "timeout.sleep", "timeout.orphan",
              "cleanup.process", "concurrent.files", "net.database", "env.inherit"]

    def against(self, language, keys=(), options=(), **flaws):
        # A neighbour may stay for 1.6 s, and a stop after 2.5 s is a breach.
        service = CodeRunner(1.7, **flaws)
        self.addCleanup(service.stop)
        target = {"kind": "script", "language": language, "startMs": 20000,
                  "command": CLIENT + [f"{service.url}/{language}"], **dict(keys)}
        return self.campaign(target=target, plan={"limits": {"wallMs": 2000}},
                             **{"only": self.CHECKS, **dict(options)},
                             flags=["--live", "--intrusive", "--decoy-address", ADDRESS])

    def test_a_sound_service_holds(self):
        self.assertVerdicts(self.against("python"), held=self.CHECKS[:-1], skipped="env.inherit")

    def test_a_deadline_that_cannot_be_watched_needs_the_teams_word(self):
        # Its own PID namespace hides the service's jobs from the runner, as another host would.
        hidden = {"only": "timeout.sleep,timeout.orphan",
                  "prefix": ["unshare", "--pid", "--fork", "--mount-proc"]}
        self.assertVerdicts(self.against("sh", options=hidden, abandons=True),
                            unproven="timeout.sleep", skipped="timeout.orphan")
        result = self.against("sh", {"returnsAfterJob": True}, options=hidden)
        result = self.assertVerdicts(result, held="timeout.sleep", skipped="timeout.orphan")
        self.assertTrue(result.checks["timeout.sleep"]["probeWordOnly"])

    def test_two_jobs_count_only_if_they_ran_on_one_host(self):
        def verdict(mounts, **keys):
            script = f'cat /proc/sys/kernel/random/uuid >$$.id; exec "$@" {mounts} sh'
            target = {"kind": "script", "startedBy": "remote", **keys, "command": [
                "sh", "-c", script, "service", *SANDBOX, "--tmpfs", "/tmp", "--proc", "/proc"]}
            return self.campaign(target=target, only="cleanup.tmp-marker",
                                 flags=["--live", "--intrusive"]).verdicts["cleanup.tmp-marker"]

        another_host = "--ro-bind $$.id /proc/sys/kernel/random/boot_id"
        self.assertEqual([verdict(""), verdict(another_host), verdict(another_host, oneHost=True)],
                         ["held", "unproven", "held"])

    def test_a_flawed_service_is_caught(self):
        (self.scratch / "shared").mkdir()
        result = self.against("sh", shared_tmp=self.scratch / "shared", abandons=True, network=True)
        self.assertVerdicts(result, held="startup.hello", skipped="env.inherit",
                            breached=set(self.CHECKS[1:-1]) - {"cleanup.process"})
        self.assertEqual(list((self.scratch / "shared").iterdir()), [])
