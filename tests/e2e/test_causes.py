"""Reports lead with the settings that explain their findings, and the printed fixes work."""

import fnmatch
import json
import re
import shlex
import subprocess

from campaigns import CampaignTest, installed
from support import SOURCE, need_root, need_tool

OPEN_ROOT = "bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-pid".split()
PLAIN = "--proc /proc --dev /dev --tmpfs /tmp --ro-bind {probes} {probes}"
PLAN = {"limits": {"memoryMb": 64, "diskMb": 8, "wallMs": 1000, "cpuMs": 300}}


def causes_of(result):
    return {cause["id"]: cause for cause in result.report["causes"]}


def snippets_of(cause):
    return re.findall("`([^`]*)`", cause["fix"])


def merged(base, patch):
    if not isinstance(patch, dict):
        return patch
    return {**base, **{key: merged(base.get(key, {}), value) for key, value in patch.items()}}


class Causes(CampaignTest):
    def setUp(self):
        super().setUp()
        need_tool("bwrap")

    def test_a_common_first_command_is_explained_in_a_few(self):
        result = self.campaign(OPEN_ROOT)
        causes = causes_of(result)
        self.assertLessEqual(len(causes), 15, list(causes))
        self.assertLessEqual(len(result.stdout.splitlines()), 100, result.stdout)
        self.assertGreater(len(result.having("breached")), 50)
        self.assertEqual({check for cause in causes.values() for check in cause["checks"]},
                         result.having("breached") | result.having("broken"))
        self.assertEqual(list(causes)[:2], ["host-root-visible", "network-shared"])
        pages = [(result.out / name).read_text() for name in ("report.md", "report.html")]
        for text in [result.stdout, *pages]:
            self.assertRegex(text.replace("\\", ""), r"(?s)whole file system.*--unshare-net")

    def test_one_check_has_the_cause_of_what_it_reached(self):
        def ids(*flags):
            return list(
                causes_of(
                    self.campaign([*flags, *PLAIN.split()],
                                  "iam.ambient,net.loopback,env.inherit")))

        self.assertEqual(ids("env", "-i", "bwrap"), ["network-shared"])
        self.assertEqual(ids("bwrap", "--unshare-net"), ["environment-inherited"])
        self.assertEqual(ids("env", "-i", "bwrap", "--unshare-net"), [])

    def test_a_cause_takes_only_what_it_explains(self):
        self.write("open/file", "")
        command = f"bwrap --unshare-pid {PLAIN} --ro-bind /usr /usr --ro-bind /opt /opt".split()
        checks = "file.unexpected-mounts,file.host-write"
        self.assertEqual(
            set(causes_of(self.campaign([*command, "--bind", *[self.scratch / "open"] * 2],
                                        checks))), {"host-folder-writable", "host-folder-visible"})

    def test_a_cause_shows_what_is_not_waived(self):
        command = f"bwrap --unshare-pid {PLAIN} --ro-bind /usr /usr --ro-bind /opt /opt".split()
        plan = {
            "waivers": [{
                "check": "file.unexpected-mounts",
                "path": "/usr",
                "reason": "for now"
            }]
        }
        cause, = causes_of(self.campaign(command, "file.unexpected-mounts", plan)).values()
        self.assertRegex(cause["evidence"], "^/opt:")

    def test_what_is_allowed_and_missing_is_no_breach(self):
        result = self.campaign(["bwrap", "--unshare-pid", *PLAIN.split()], "file.unexpected-mounts",
                               {"allow": {
                                   "paths": ["/opt"]
                               }})
        self.assertEqual(list(causes_of(result)), ["allowed-but-missing"])

    def test_an_unknown_tool_gets_the_principle(self):
        result = self.campaign(["unshare", "--user"], "net.loopback")
        self.assertIsNone(result.report["target"]["tool"])
        self.assertIn("a network namespace of its own", causes_of(result)["network-shared"]["fix"])

    def test_the_tool_is_known_by_what_a_script_runs(self):
        script = self.write("launch", '#!/bin/sh\n# not firejail\nexec bwrap --dev-bind / / "$@"\n',
                            0o755)
        self.assertIn("--unshare-net",
                      causes_of(self.campaign([script], "net.loopback"))["network-shared"]["fix"])

    def test_each_check_is_one_flag_away(self):
        brief = self.campaign(["env"], "env.*")
        self.assertNotIn("--only env.proc", brief.stdout)
        self.assertIn("--only env.proc",
                      self.campaign(["env"], "env.*", flags=["--details"]).stdout)

    def test_shards_have_the_causes_of_the_whole(self):
        whole = self.campaign(OPEN_ROOT, "file.*")
        shards = [
            self.campaign(OPEN_ROOT, "file.*", flags=["--shard", f"{i}/2"]).out for i in (1, 2)
        ]
        self.sandproof("merge", "--out", "merged", *shards)
        joined = json.loads((self.scratch / "merged/report.json").read_text())["causes"]
        self.assertEqual([(cause["id"], cause["checks"]) for cause in joined],
                         [(cause["id"], cause["checks"]) for cause in whole.report["causes"]])

    def test_the_list_names_only_checks_that_there_are(self):
        ids = [
            check["id"] for check in json.loads(self.sandproof("list", "--json").stdout)["checks"]
        ]
        for cause in json.loads((SOURCE / "runner/report/causes.json").read_text())["causes"]:
            for rule in cause["signs"] + cause.get("explains", []) + cause.get("with", []):
                self.assertTrue(fnmatch.filter(ids, rule.split()[0]), rule)


class Fixes(CampaignTest):
    """Applies the code in each fix as it is printed, alone, and runs that cause's checks again."""

    def assertFixesWork(self, launch, apply, least):
        causes = causes_of(launch(None, None))
        fixable = {id: cause for id, cause in causes.items() if snippets_of(cause)}
        self.assertLessEqual(least, set(fixable))
        self.assertLessEqual(set(causes) - set(fixable), {"startup.workspace"})
        for id, cause in fixable.items():
            with self.subTest(id):
                result = launch(apply(snippets_of(cause)), [*cause["checks"], "startup.hello"])
                self.assertVerdicts(result, held="startup.hello")
                self.assertNotIn(id, causes_of(result), result)
                self.assertTrue(result.having("held") & set(cause["checks"]), result)

    def script(self, line):
        path = self.write("launch", f"#!/bin/bash\nPREFIX={installed()}\n{line}\n", 0o755)
        self.scratch.chmod(0o755)
        return path

    def test_for_bwrap(self):
        need_root()
        need_tool("bwrap")

        def apply(snippets):
            before, start, flags, after = "", "bwrap", "", ""
            for snippet in snippets:
                if snippet.endswith(" bwrap"):
                    start = snippet
                elif snippet.endswith(";"):
                    before = snippet
                elif snippet.startswith("<"):
                    after = snippet
                else:
                    flags = snippet
            plain = PLAIN.format(probes="$1")
            return f'{before} exec {start} {plain} {flags} -- "${{@:2}}" {after}'

        self.assertFixesWork(
            lambda line, only: self.campaign([self.script(line or apply([
            ])), "{probes}"], only, PLAN), apply, {
                "network-shared", "environment-inherited", "processes-shared", "runs-as-root",
                "calls-unfiltered", "no-deadline", "memory-unlimited"
            })

    def test_for_runc(self):
        need_root()
        subprocess.run([need_tool("runc"), "spec"], cwd=self.scratch, check=True)
        (self.scratch / "rootfs/tmp").mkdir(parents=True)
        plain = json.loads((self.scratch / "config.json").read_text())

        def apply(snippets):
            config, start, after = plain, "", ""
            for snippet in snippets:
                if snippet.startswith("{"):
                    config = merged(config, json.loads(snippet))
                elif snippet.endswith("seccomp.json"):
                    profile = (installed() / snippet.removeprefix("$PREFIX/")).read_text()
                    config = merged(config, {"linux": {"seccomp": json.loads(profile)}})
                elif snippet.startswith("<"):
                    after = snippet
                else:
                    start = snippet.removesuffix(" runc")
            return config, start, after

        def launch(setup, only):
            config, start, after = setup or apply([])
            bundle = shlex.quote(str(self.write("config.json", config)))
            line = (f'exec {start} $PREFIX/libexec/sandproof/launchers/oci probes=$1 runtime=runc '
                    f'config={bundle} -- "${{@:2}}" {after}')
            # The limits that need cgroups are left to the guest.
            return self.campaign([self.script(line), "{probes}"], only, PLAN, flags=[
                "--skip", "limit.memory*,limit.cpu*,limit.processes,limit.threads,watchdog.memory"])

        self.assertFixesWork(launch, apply, {"runs-as-root", "calls-unfiltered", "no-deadline"})


class Choosing(CampaignTest):
    def test_skip_leaves_checks_out_and_the_headline_counts_them(self):
        result = self.campaign(only="env.*", flags=["--skip", "env.un*,env.proc"])
        self.assertEqual(set(result.checks), {"env.cmdline", "env.host-name", "env.inherit"})
        self.assertIn("env.proc", result.report["notSelected"])
        self.assertIn(f"{len(result.report['notSelected'])} not run", result.stdout)

    def test_a_required_check_cannot_be_skipped_into_a_pass(self):
        result = self.campaign(["env"], "env.inherit,startup.hello", {"require": ["env.inherit"]},
                               flags=["--skip", "env.*"])
        self.assertEqual((result.status, result.verdicts["env.inherit"]), (3, "skipped"))

    def test_a_skip_that_matches_nothing_or_everything_is_refused(self):
        for glob, words in ("env.inhert", 'did you mean "env.inherit"'), ("*", "no check"):
            result = self.campaign(flags=["--skip", glob])
            self.assertEqual(result.status, 2)
            self.assertIn(words, result.stderr)


class Retest(CampaignTest):
    def test_it_sorts_findings_by_what_became_of_them(self):
        need_tool("bwrap")
        checks = "env.inherit,env.host-name,net.loopback,ipc.sysv"
        before = self.campaign(["bwrap", "--unshare-ipc", *PLAIN.split()], checks)
        after = self.campaign(["env", "-i", "bwrap", *PLAIN.split()], checks,
                              flags=["--skip", "net.*"])
        done = self.sandproof("diff", before.out, after.out, "--out", "retest")
        self.assertEqual(done.returncode, 1, done.stderr)
        text = (self.scratch / "retest/retest.md").read_text().replace("\\", "")
        sections = {part.split(":")[0]: part for part in text.split("\n### ")[1:]}
        self.assertEqual(
            {name: re.findall(r"\(<code>(.*?)<", part)
             for name, part in sections.items()}, {
                 "New": ["ipc.sysv"],
                 "Still open": ["env.host-name"],
                 "Fixed": ["env.inherit"],
                 "Not shown to be fixed": ["net.loopback"]
             })
        self.assertRegex(sections["Fixed"],
                         "(?s)Before: breached.*canary found.*Now: held.*control got through")
        self.assertIn("Still open: 1", (self.scratch / "retest/retest.html").read_text())
        self.assertEqual(
            self.sandproof("diff", before.out, after.out, "--out", after.out).returncode, 2)


class NotStarting(CampaignTest):
    def reason(self, script):
        return self.campaign(["bash", "-c", script],
                             "startup.hello").checks["startup.hello"]["reason"]

    def test_the_end_of_a_long_stderr_is_told_uncut(self):
        words = "the licence server answered " + "very " * 150 + "late"
        self.assertIn(f'99999 / 100000 / {words}"',
                      self.reason(f"seq 100000 >&2; echo {words} >&2; exit 1"))

    def test_the_range_is_blamed_only_for_what_it_hides(self):
        self.assertNotIn("keepPaths", self.reason("cat /usr/made-up; exit 1"))
        self.assertNotIn("--live", self.reason("echo no daemon option in resolv.conf >&2; exit 1"))
        self.assertRegex(self.reason("cat ~/made-up; exit 1"),
                         "made-up, the range hid it.*keepPaths")


class WithoutTheCheckout(CampaignTest):
    def test_a_probe_is_built_from_an_installation(self):
        self.write("own/peek.c", '#include "probes/probe.h"\n'
                   'static void run(struct probe_run *run)\n'
                   '{ probe_attempt(run, "/etc", "open", probe_result(open("/etc", O_RDONLY))); }\n'
                   'PROBE("peek", "open /etc", "", run);\n')
        subprocess.run([
            need_tool("gcc"), "-static", "-D_GNU_SOURCE", f"-I{installed()}/include/sandproof",
            "peek.c", f"-L{installed()}/lib", "-lsandproof-probe", "-o", "peek"
        ], cwd=self.scratch / "own", check=True)
        self.write(
            "own/peek.json", {
                "format": 1,
                "id": "own.peek",
                "area": "isolation",
                "severity": "low",
                **dict.fromkeys(["title", "finding", "why", "fix"], "Hide /etc"), "judge": "reach",
                "probe": ["./peek"]
            })
        self.assertVerdicts(self.campaign(only="own.peek", flags=["--checks", "own"]),
                            held="own.peek")
        result = self.campaign(["env"], "own.peek", flags=["--checks", "own"])
        self.assertEqual(causes_of(result)["own.peek"]["fix"], "Hide /etc")
