"""Target files, and the shipped targets that start quickly, against the real tools."""

import json
import subprocess
from pathlib import Path

from campaigns import CampaignTest, installed
from support import LIBEXEC, PROBES, need_root, need_tool

LAUNCHERS = LIBEXEC / "launchers"
LOOKS = ["env.inherit", "fd.inherit", "file.home-secrets", "net.database", "proc.visible"]
SYSTEM = [word for folder in ("/usr", "/bin", "/lib", "/lib64")
          for word in ("--ro-bind-try", folder, folder)]


class TargetFiles(CampaignTest):
    def hello(self, target, *flags):
        return self.campaign(target=target, only="startup.hello", flags=flags)

    def test_a_missing_tool_is_named_with_its_package(self):
        result = self.campaign(target="runsc", only="startup.hello", env={"PATH": "/nonexistent"})
        self.assertEqual(result.status, 3)
        self.assertIn("apt install runsc", result.checks["startup.hello"]["reason"])

    def test_what_a_target_lacks_here_is_unproven_and_names_the_flag(self):
        for keys, flag in (({"needs": ["live"]}, "--live"),
                           ({"needCgroups": ["startup.h*"]}, "--cgroups")):
            result = self.hello({"command": ["env"], **keys})
            self.assertVerdicts(result, unproven="startup.hello")
            self.assertIn(flag, result.checks["startup.hello"]["reason"])

    def test_the_report_has_the_first_line_of_the_version(self):
        for command, version in ((["printf", r"jail 1.2\nmore\n"], "jail 1.2"), (["false"], None)):
            result = self.hello({"command": ["env"], "version": command})
            self.assertEqual(result.report["target"]["version"], version)

    def test_settings_come_from_the_base_the_file_and_the_command_line(self):
        need_tool("bwrap")
        mine = {"base": "bwrap", "settings": {"flag": ["--unshare-net"]}}
        for target, flags, verdict in (("bwrap", [], "breached"), (mine, [], "held"),
                                       (mine, ["--set", "flag=--new-session"], "breached")):
            result = self.campaign(target=target, only="net.database", flags=flags)
            self.assertVerdicts(result, **{verdict: "net.database"})
            self.assertRegex(result.report["target"]["version"], r"^bubblewrap \d")
        self.assertIn("--set flag=--new-session", result.checks["net.database"]["again"])

    def test_probes_that_a_batchs_death_cut_short_are_run_alone(self):
        script = """case $1 in
            */batch) "$@" | awk '$4 == "start" || $4 == "sum" && !seen[$3]++'; exit 137;;
            *) exec "$@";;
        esac"""
        self.assertVerdicts(self.campaign(["sh", "-c", script, "slow"], only="env.inherit,fd.high"),
                            breached="env.inherit fd.high")

    def test_a_batch_that_is_process_1_takes_no_orphan_for_a_probe(self):
        script = '/bin/true & exec "$@"'
        command = ["unshare", "--map-current-user", "--pid", "--fork", "sh", "-c", script, "sh"]
        self.assertVerdicts(self.campaign(command, only="env.inherit,fd.high"),
                            breached="env.inherit fd.high")

    def test_mistakes_are_refused(self):
        for target, flags, cause in (
                ("bwrap", ["--set", "flags=x"], 'no setting "flags"; it has flag'),
                ("bwrap", ["--set", "flag"], "NAME=VALUE"),
                ({"command": ["env"]}, ["--set", "a=b"], "it has none"),
                ({"base": "bwarp"}, [], 'none called "bwarp"'),
                ({"base": "runc", "settings": {"image": "x"}}, [], 'runc has no setting "image"'),
                ({"command": ["env"], "settings": {"a": [1]}}, [], "a setting is text"),
                ({"name": "nothing"}, [], '"command" is missing')):
            result = self.hello(target, *flags)
            self.assertEqual(result.status, 2, cause)
            self.assertIn(cause, result.stderr)


class Shipped(CampaignTest):
    def test_each_plain_target_gives_its_tools_known_answers(self):
        need_root()
        for tool, breached in (("bwrap", set(LOOKS) - {"file.home-secrets"}),
                               ("firejail", ["env.inherit", "net.database"]),
                               ("runc", []), ("crun", []), ("runsc", [])):
            with self.subTest(tool):
                need_tool(tool)
                checks = [id for id in LOOKS if (tool, id) != ("firejail", "file.home-secrets")]
                result = self.campaign(target=tool, only=checks)
                self.assertVerdicts(result, breached=breached, held=set(checks) - set(breached))
                self.assertRegex(result.report["target"]["version"], r"\d\.\d")
                self.assertEqual(result.report["target"]["sharesKernel"], tool != "runsc")

    def test_each_hardened_target_holds(self):
        need_root()
        for tool in "bwrap", "firejail", "runc", "crun", "runsc":
            with self.subTest(tool):
                need_tool(tool)
                checks = LOOKS + ["startup.hello"] + ["limit.processes"] * (tool != "runsc")
                plan = {"limits": {"wallMs": None, "cpuMs": None, "processes": 32}}
                result = self.campaign(target=f"{tool}-hardened", only=checks, plan=plan)
                self.assertVerdicts(result, held=checks)

    def test_a_large_batch_fits_the_few_arguments_that_firejail_takes(self):
        need_root()
        need_tool("firejail")
        result = self.campaign(target="firejail", only="env.*,fd.*,file.*,net.*")
        self.assertNotIn("too many arguments", str(result))
        self.assertVerdicts(result, breached="env.inherit net.database", held="fd.inherit")

    def test_gvisor_is_not_mistaken_for_linux(self):
        need_root()
        need_tool("runsc")
        plan = {"limits": {"wallMs": None, "cpuMs": None}}
        checks = ["proc.child", "priv.other-abi", "recovery.launcher-death"]
        result = self.campaign(target="runsc-hardened", only=checks, plan=plan)
        self.assertVerdicts(result, held=checks)

    def test_a_hidden_job_that_outlives_its_launcher_is_caught(self):
        need_root()
        need_tool("runsc")
        target = {"base": "runsc", "command": [
            "sh", "-c", '"$@" & wait', "launcher", "{libexec}/launchers/oci", "runtime=runsc",
            "probes={probes}", "flag=--network=none", "--"]}
        result = self.campaign(target=target, only="recovery.launcher-death",
                               plan={"limits": {"wallMs": None}})
        self.assertVerdicts(result, breached="recovery.launcher-death")

    def test_an_ordinary_user_gets_the_same_from_bwrap(self):
        need_tool("bwrap")
        checks = LOOKS + ["limit.processes"]
        self.assertVerdicts(self.campaign(target="bwrap-hardened", only=checks, ordinary=True),
                            held=checks)

    def test_a_job_cannot_outrun_the_first_process_of_the_bwrap_recipe(self):
        need_tool("bwrap")
        need_tool("strace")
        # bubblewrap's first process calls capset between starting the job and closing its folders.
        target = {"base": "bwrap-hardened", "command": [
            "strace", "-fo/dev/null", "-etrace=capset", "-einject=capset:delay_exit=400ms",
            "{libexec}/launchers/bwrap-hardened", "probes={probes}", "--"]}
        self.assertVerdicts(self.campaign(target=target, only="fd.directory"), held="fd.directory")

    def run_python_hardened(self, runtime, program, *settings):
        need_root()
        root = self.scratch / runtime
        for name in "tmp", "usr":
            (root / name).mkdir(parents=True)
        for name in "lib", "lib64":
            (root / name).symlink_to(f"usr/{name}")
        return subprocess.run([LAUNCHERS / "oci-hardened", f"runtime={need_tool(runtime)}",
                               f"root={root}", "probes=/usr", *settings, "--",
                               "/usr/bin/python3", "-ISuc", program],
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def test_a_job_cannot_slow_the_process_that_keeps_its_deadline(self):
        program = """
import os
for lower in (lambda: os.setpriority(os.PRIO_PROCESS, 1, 19),
              lambda: os.sched_setscheduler(1, os.SCHED_IDLE, os.sched_param(0))):
    try: lower()
    except PermissionError: print("refused")
print(os.getsid(0) == os.getpid())
"""
        for runtime in "runc", "crun":
            with self.subTest(runtime):
                ran = self.run_python_hardened(runtime, program, "wallMs=60000")
                self.assertEqual(ran.stdout.split(), ["refused", "refused", "True"], ran.stderr)

    def test_a_job_that_stops_its_first_process_under_gvisor_still_meets_the_deadline(self):
        program = """
import os, signal, time
os.kill(1, signal.SIGSTOP)
time.sleep(20)
print("outlived it")
os.kill(1, signal.SIGCONT)
"""
        ran = self.run_python_hardened("runsc", program, "wallMs=1500", "flag=--network=none",
                                       "flag=--oci-seccomp")
        self.assertEqual((ran.returncode, ran.stdout), (137, ""), ran.stderr)

    def test_the_gvisor_recipe_refuses_clone3_where_the_kernel_has_it(self):
        """Debian 12's gVisor has no clone3, so runc takes its place behind the same recipe."""
        runtime = self.write("bin/runsc", f"""#!/bin/bash
exec {need_tool("runc")} "${{@/--ignore-cgroups/--rootless=true}}"
""")
        runtime.chmod(0o755)
        program = """
import ctypes, errno, threading
ctypes.CDLL(None, use_errno=True).syscall(435, 0, 0)
threading.Thread(target=print, args=[errno.errorcode[ctypes.get_errno()]]).start()
"""
        ran = self.run_python_hardened("runc", program, f"runtime={runtime}", "wallMs=60000")
        self.assertEqual(ran.stdout, "ENOSYS\n", ran.stderr)

    def test_a_hardened_sandbox_runs_an_ordinary_program(self):
        need_tool("bwrap")
        program = ("import subprocess, tempfile, threading, multiprocessing\n"
                   "multiprocessing.Lock(), tempfile.TemporaryFile().write(b'x')\n"
                   "threading.Thread(target=subprocess.run, args=[['/bin/echo', 'ran']]).start()\n"
                   "raise SystemExit(7)")
        ran = subprocess.run([LAUNCHERS / "bwrap-hardened", "probes=/usr", "memoryMb=256",
                              "processes=8", "wallMs=60000", "diskMb=1",
                              *(f"flag={word}" for word in SYSTEM), "--",
                              "python3", "-c", program], capture_output=True, text=True)
        self.assertEqual((ran.returncode, ran.stdout, ran.stderr), (7, "ran\n", ""))

    def write_bundle(self, *mounts):
        need_root()
        need_tool("crun")
        config = {"ociVersion": "1.0.0", "root": {"path": "rootfs"},
                  "process": {"cwd": "/", "terminal": True, "user": {"uid": 0, "gid": 0}},
                  "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
                             {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
                             {"destination": "/tmp", "source": "work", "options": ["bind"]},
                             *mounts],
                  "linux": {"namespaces": [{"type": "mount"}, {"type": "pid"}]}}
        self.write('my "bundle"/rootfs/file', "")
        self.write('my "bundle"/work/file', "")
        return self.write('my "bundle"/config.json', config)

    def test_a_cgroup_mount_that_had_to_be_left_out_is_not_held(self):
        config = self.write_bundle({"destination": "/sys/fs/cgroup", "type": "cgroup",
                                    "source": "cgroup", "options": ["rw"]})
        result = self.campaign(target="crun", flags=["--set", f"config={config}"],
                               only="file.cgroup")
        self.assertIn(result.verdicts["file.cgroup"], ("unproven", "skipped"), result)

    def test_what_a_runtimes_job_writes_to_the_host_is_seen_and_thrown_away(self):
        at_srv = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /srv && exec "$@"',
                  self.write_bundle().parent]
        target = {"base": "crun", "settings": {"config": "/srv/config.json", "root": "/srv/rootfs"}}
        self.assertVerdicts(self.campaign(target=target, only="cleanup.tmp-marker", prefix=at_srv),
                            breached="cleanup.tmp-marker")
        self.assertEqual(list(self.scratch.glob("my*/work/*spmark*")), [])

    def test_a_microvm_refuses_a_device_that_its_probes_would_never_use(self):
        for flag in ("-nic", "--netdev", "-device", "-drive", "-hda", "-virtfs", "-readconfig"):
            ran = subprocess.run([LAUNCHERS / "microvm", "kernel=/none", f"flag={flag}", "--",
                                  "true"], capture_output=True, text=True)
            self.assertEqual(ran.returncode, 125)
            self.assertIn(f"{flag} adds a device", ran.stderr)

    def test_a_teams_own_config_is_what_is_tested(self):
        self.write_bundle()
        result = self.campaign(target="crun", flags=["--set", 'config=my "bundle"/config.json'],
                               only="net.database,proc.visible,cleanup.tmp-marker")
        self.assertVerdicts(result, breached="net.database cleanup.tmp-marker", held="proc.visible")
        self.assertEqual([path.name for path in self.scratch.glob("my*/rootfs/*")], ["file"])

    def test_a_broken_config_is_named_with_its_place(self):
        for content, cause in (('{"ociVersion": }', "config.json:1:16"), ("{}", "ociVersion")):
            ran = subprocess.run([LAUNCHERS / "oci-config", self.write("config.json", content),
                                  "--", PROBES / "hello"], capture_output=True, text=True)
            self.assertEqual((ran.returncode, ran.stdout), (125, ""))
            self.assertIn(cause, ran.stderr)

    def test_every_launcher_is_installed(self):
        prefix = installed()
        for path in (prefix / "share" / "sandproof" / "targets").glob("*.json"):
            program = json.loads(path.read_text()).get("command", [""])[0]
            if "{libexec}" in program:
                mode = Path(program.format(libexec=prefix / "libexec" / "sandproof")).stat().st_mode
                self.assertEqual(mode & 0o555, 0o555, program)
