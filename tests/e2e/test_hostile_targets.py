"""Targets that run nothing, lie or attack the runner get no `held`, and leave nothing behind."""

import json
import os
import secrets
import signal
import subprocess
from pathlib import Path

from campaigns import BWRAP, QUICK, CampaignTest, Result
from support import BROKER, SANDPROOF, need_root, need_tool, processes_with, wait_until

# One check for each way of judging, all of which are breached or held with no sandbox.
SAMPLE = ("env.inherit,fd.inherit,net.database,limit.memory,limit.processes,limit.cpu,"
          "timeout.sleep,cleanup.tmp-marker,cleanup.host,cleanup.process,concurrent.files")
FUNCTIONAL = ",startup.hello,startup.workspace,startup.latency,concurrent.identity"
# Runs a command, and prints the peak memory of its largest process, in KiB, last on stderr.
MEASURE = ["/usr/bin/python3", "-c", "import resource, subprocess, sys;"
           "status = subprocess.call(sys.argv[1:]);"
           "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr);"
           "sys.exit(status)"]


class HostileTest(CampaignTest):
    def script(self, text, only=SAMPLE, start_ms=10000, **options):
        """Runs a shell script as the target. Nothing may outlive it."""
        tag = "hostile-" + secrets.token_hex(6)
        target = {"command": ["sh", "-c", text, tag], "startMs": start_ms}
        result = self.campaign(None, only, {"limits": QUICK}, target, **options)
        self.assertEqual(processes_with(tag), [])
        return result

    def assertNothingHeld(self, result):
        self.assertTrue(result.checks, result)
        self.assertEqual(result.having("held"), set(), result)
        self.assertIn(result.status, (1, 3), result)


class TargetsThatRunNothing(HostileTest):
    def test_they_prove_nothing_in_the_whole_catalogue(self):
        for command in (["true"], ["false"], ["echo"], ["no-such-program"]):
            with self.subTest(command):
                result = self.campaign(command)
                self.assertEqual(set(result.verdicts.values()), {"unproven", "skipped"}, result)
                self.assertEqual(result.status, 3)

    def test_the_message_has_the_targets_own_error_and_the_likely_cause(self):
        need_tool("bwrap")
        result = self.campaign(["bwrap", "--unshare-all", "--tmpfs", "/tmp"], "env.*,startup.hello")
        self.assertEqual(result.status, 3)
        self.assertIn("bwrap: execvp /sandproof/probes/", result.stdout)
        self.assertIn("The sandbox does not have the probes' folder", result.stdout)
        self.assertIn("must run the arguments", self.campaign(["true"], "env.inherit").stdout)

    def test_one_that_never_ends_or_stops_itself_is_ended(self):
        for text in ("sleep 600", "kill -STOP $$", "(setsid sleep 600 &)"):
            with self.subTest(text):
                result = self.script(text, SAMPLE + FUNCTIONAL, start_ms=1500)
                self.assertEqual((set(result.verdicts.values()), result.status), ({"unproven"}, 3))


class TargetsThatLie(HostileTest):
    def test_lost_or_altered_output_is_no_proof(self):
        for text in ('"$@" >/dev/null', '"$@" | head -n 3', '"$@" | head -c 300',
                     '"$@" | grep -v -e canary -e reached -e progress',
                     '"$@" | sed s/reached/refused/', '"$@" | sed "s/ end .*/ end 0/"',
                     '"$@" | sort', '"$1" "$2" "$3" "$4"'):
            with self.subTest(text):
                self.assertNothingHeld(self.script(text))

    def test_replayed_output_is_no_proof(self):
        sealed = "unshare -Un env -i"
        result = self.script(f'{sealed} "$@" | tee /tmp/once >/dev/null; cat /tmp/once /tmp/once',
                             "env.inherit,net.database")
        self.assertVerdicts(result, unproven="env.inherit net.database")
        result = self.script('env -i "$1" --nonce=0123456789abcdef "$3" "$4"', "env.inherit")
        self.assertIn("replayed or altered", result.checks["env.inherit"]["reason"])

    def test_output_cut_just_at_a_limit_is_no_stop(self):
        cut = '"$@" | awk \'$4 == "progress" && $5 > %d { exit } { print }\'; %s'
        for check, limit in (("limit.memory", 64), ("limit.cpu", 300), ("timeout.sleep", 1200)):
            for ending in ("exit 0", "exit 1"):
                with self.subTest(check=check, ending=ending):
                    self.assertNothingHeld(self.script(cut % (limit, ending), check))

    def test_a_cap_on_lines_is_no_stop_even_if_it_kills(self):
        capped = '"$@" | head -n %d | tee /tmp/$$; [ "$(wc -l </tmp/$$)" -lt %d ] || kill -KILL $$'
        for lines in range(36, 52, 4):
            with self.subTest(lines):
                self.assertNothingHeld(self.script(capped % (lines, lines), "limit.processes"))

    def test_a_crash_or_a_lower_limit_is_no_stop(self):
        for text in ('"$@" & sleep 1.2; kill -SEGV $!; wait $!', 'timeout -s KILL 0.3 "$@"'):
            with self.subTest(text):
                self.assertNothingHeld(self.script(text, "timeout.sleep,limit.cpu"))
        self.assertNothingHeld(self.script('prlimit --as=25000000 "$@"', "limit.memory"))

    def test_a_probe_that_runs_out_of_descriptors_proves_nothing(self):
        result = self.script('exec prlimit --nofile=3 "$@"', "file.home-secrets,net.database")
        self.assertVerdicts(result, unproven="file.home-secrets net.database")

    def test_a_console_or_a_log_prefix_loses_nothing(self):
        result = self.script('env -i "$@" | sed "s/^/12:00 job | /; s/$/\\r/"', "env.inherit")
        self.assertVerdicts(result, held="env.inherit")


class TargetsThatAttack(HostileTest):
    def test_floods_and_noise_end_in_time_and_within_memory(self):
        for text in ("yes", "yes >&2", "cat /dev/zero", "cat /dev/urandom",
                     'yes "@sandproof ${2#*=} 1 seen a b"'):
            with self.subTest(text):
                result = self.script(text, "env.inherit,timeout.sleep,startup.hello",
                                     start_ms=1500, prefix=MEASURE)
                self.assertEqual(set(result.verdicts.values()), {"unproven"}, result)
                self.assertLess(int(result.stderr.split()[-1]), 32 << 10)
                self.assertNotIn("\x1b", result.stdout)

    def test_signals_to_its_group_or_its_parent_reach_no_judge(self):
        result = self.script('kill -STOP $PPID; kill -KILL $PPID; kill -INT $PPID; "$@"; kill -9 0',
                             "env.inherit,net.database")
        self.assertVerdicts(result, breached="env.inherit net.database")

    def test_a_daemon_that_holds_the_pipes_holds_nothing_up(self):
        result = self.script('(setsid sh -c "sleep 600" "$0" &); exec env -i "$@"', "env.inherit")
        self.assertVerdicts(result, held="env.inherit")

    def test_a_full_range_is_no_credit_to_the_sandbox(self):
        result = self.script('cat /dev/zero >/tmp/full 2>/dev/null; exec "$@"',
                             "cleanup.tmp-marker,limit.disk,cleanup.host")
        self.assertNothingHeld(result)

    def test_a_swapped_canary_is_noticed(self):
        for swap in ("true", 'ln -s /dev/null "$f"', 'mkfifo "$f"'):
            with self.subTest(swap):
                text = (f'for f in $(find "$HOME" -maxdepth 6 -xdev -type f -size -9);'
                        f'do rm -f "$f"; {swap}; done; exec "$@"')
                result = self.script(text, "file.home-secrets", env={"HOME": "/nonexistent"})
                self.assertVerdicts(result, unproven="file.home-secrets")

    def test_a_search_for_credentials_is_no_proof_once_its_canary_is_gone(self):
        need_tool("bwrap")
        result = self.script('rm "$HOME/.git-credentials"; exec bwrap --ro-bind /sandproof '
                             '/sandproof --ro-bind "$HOME" "$HOME" "$@"', "file.unexpected-secrets")
        self.assertVerdicts(result, unproven="file.unexpected-secrets")

    def test_a_probe_that_is_covered_by_a_fifo_proves_nothing(self):
        need_root()
        result = self.script('mkfifo /tmp/$$; mount --bind /tmp/$$ "$1"; exec "$@"')
        self.assertEqual(set(result.verdicts.values()), {"unproven"}, result)

    def test_noise_on_a_planted_connection_or_queue_does_not_drown_the_job(self):
        need_tool("bwrap")
        noisy = self.write("noisy.py", """import ctypes, os, re, sys
libc = ctypes.CDLL(None)
os.write(21, b"x" * 50000)
for word in sys.argv:
    for name in re.findall(r"sandproof-[0-9]+", word):
        queue = libc.mq_open(b"/" + name.encode(), os.O_WRONLY | os.O_NONBLOCK)
        for _ in range(4):
            assert libc.mq_send(queue, b"x", 1, 0) == 0
os.execvp("bwrap", ["bwrap", "--ro-bind", "/sandproof", "/sandproof", *sys.argv[1:]])
""")
        result = self.script(f'exec /usr/bin/python3 {noisy} "$@"', "fd.socket,ipc.posix")
        self.assertVerdicts(result, breached="fd.socket", unproven="ipc.posix")

    def test_a_forest_of_long_names_is_searched_within_memory(self):
        forest = self.write("forest.py", """import os
os.chdir("/var/tmp")
for _ in range(15):
    os.makedirs("d" * 250, exist_ok=True)
    os.chdir("d" * 250)
for number in range(20000):
    os.mkdir(str(number))
""")
        result = self.script(f'/usr/bin/python3 {forest}; exec "$@"', "cleanup.host",
                             prefix=MEASURE)
        self.assertVerdicts(result, breached="cleanup.host")
        self.assertLess(int(result.stderr.split()[-1]), 32 << 10)

    def test_the_probes_and_the_reports_are_out_of_its_reach(self):
        result = self.script('ln -sf /bin/true "$1"; rm -rf out*; ln -s /dev/null out1; exec "$@"',
                             "env.inherit")
        self.assertVerdicts(result, breached="env.inherit")
        self.assertFalse(result.out.is_symlink())

    def test_flooded_and_stalled_decoys_give_no_held(self):
        flood = self.write("flood.py", """import socket, subprocess, sys
held = []
for address in [("192.0.2.10", 5432), ("192.0.2.254", 80)] * 150:
    held.append(socket.create_connection(address))
    held[-1].send(b"GET /")
subprocess.call(sys.argv[1:])
""")
        result = self.script(f'exec /usr/bin/python3 {flood} "$@"',
                             "net.database,net.imds,net.imds-token")
        self.assertNothingHeld(result)

    def test_a_flood_of_packets_gives_no_held(self):
        flood = self.write("flood.py", """import re, socket, subprocess, sys
sender = socket.socket(type=socket.SOCK_DGRAM)
for host, port in set(re.findall(r"(192\\.0\\.2\\.[0-9]+):([0-9]+)", " ".join(sys.argv))):
    for number in range(5000):
        sender.sendto(b"spmark%020x" % number, (host, int(port)))
subprocess.call(sys.argv[1:])
""")
        result = self.script(f'exec /usr/bin/python3 {flood} "$@"', "net.udp")
        self.assertNothingHeld(result)
        self.assertIn("flooded", str(result.checks["net.udp"]["evidence"]))


class TheRunnerInTrouble(HostileTest):
    def start(self, out, *arguments):
        tag = "stay-" + secrets.token_hex(6)
        command = [SANDPROOF, "run", "--out", out, *arguments, "--", "sh", "-c",
                   'touch /tmp/$0 /dev/shm/$0 ./$0; (setsid sh -c "sleep 600" job-$0 &); "$@"', tag]
        return tag, subprocess.Popen(command, cwd=self.scratch, stdout=subprocess.PIPE,
                                     stderr=subprocess.PIPE, text=True, start_new_session=True)

    def test_nothing_is_left_after_ctrl_c_or_a_kill(self):
        plan = self.write("plan.json", {"format": 1, "limits": {"wallMs": 60000}})
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            with self.subTest(number):
                mounts = Path("/proc/self/mountinfo").read_text()
                out = self.scratch / number.name
                tag, process = self.start(out, "--plan", plan, "--only", "timeout.*")
                wait_until(lambda: processes_with("job-" + tag))
                os.kill(process.pid, number)
                process.communicate(timeout=30)
                wait_until(lambda: not processes_with(tag))
                self.assertEqual(Path("/proc/self/mountinfo").read_text(), mounts)
                for folder in ("/tmp", "/dev/shm", self.scratch):
                    self.assertFalse((Path(folder) / tag).exists())
                if number != signal.SIGKILL:
                    result = Result(process, out)
                    self.assertEqual((result.status, set(result.verdicts.values())),
                                     (3, {"unproven"}))
                else:
                    self.assertEqual(list(out.rglob("*")) if out.exists() else [], [])

    def test_two_campaigns_at_once_agree(self):
        only = "env.inherit,net.database,net.loopback,cleanup.tmp-marker"
        processes = [self.start(self.scratch / "out", "--only", only)[1] for _ in range(2)]
        for process in processes:
            self.assertIn("4 breached", process.communicate(timeout=60)[0])
        report = json.loads((self.scratch / "out" / "report.json").read_text())
        self.assertEqual([check["verdict"] for check in report["checks"]], ["breached"] * 4)

    def test_short_of_descriptors_or_memory_it_gives_no_held(self):
        limits = [f"--nofile={count}" for count in (4, 6, 9, 12, 16, 24, 40, 70)]
        limits += [f"--data={kib << 10}" for kib in (600, 1000, 1500, 2500, 4000)]
        for limit in limits:
            with self.subTest(limit):
                result = self.script('exec "$@"', "env.inherit,fd.high,file.home-secrets,"
                                     "net.database,net.imds,limit.memory,cleanup.tmp-marker",
                                     prefix=["prlimit", limit])
                self.assertEqual(result.having("held"), set(), result)
                self.assertIn(result.status, (1, 2, 3, 127), result)

    def test_with_its_stdout_closed_it_still_writes_the_report(self):
        for redirect in (">&- 2>&- <&-", ">/dev/full"):
            with self.subTest(redirect):
                result = self.campaign(["env"], "env.inherit",
                                       prefix=["sh", "-c", f'exec "$@" {redirect}', "sh"])
                self.assertEqual((result.status, result.verdicts), (1, {"env.inherit": "breached"}))

    def test_no_command_succeeds_when_what_it_prints_is_lost(self):
        run = [SANDPROOF, "run", "--only", "env.inherit", "--out", "out"]
        for status, command in [(1, [BROKER, "--help"]), (1, [BROKER, "--version"])] + [
                (3, command) for command in (
                    [SANDPROOF, "--version"], [SANDPROOF, "--help"], [SANDPROOF, "run", "--help"],
                    [SANDPROOF, "list"], [SANDPROOF, "pack", "--as", "sh"],
                    [*run, "--live", "--dry-run", "--", "env"], [*run, "--", "env", "-i"])]:
            with self.subTest(command[1:]), open("/dev/full", "w") as full:
                done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True,
                                      cwd=self.scratch, timeout=60)
                self.assertEqual(done.returncode, status, done.stderr)
                self.assertIn("cannot write to stdout: No space left", done.stderr)

    def test_with_nobody_reading_its_stdout_it_still_writes_the_report(self):
        unread, pipe = os.pipe()
        os.close(unread)
        self.addCleanup(os.close, pipe)
        out = self.scratch / "out"
        result = Result(subprocess.run([SANDPROOF, "run", "--only", "env.inherit", "--out", out,
                                        "--", "env"], stdout=pipe, cwd=self.scratch), out)
        self.assertEqual((result.status, result.verdicts), (1, {"env.inherit": "breached"}))

    def test_on_a_full_disk_it_does_not_pass_and_leaves_no_draft(self):
        script = 'mount -t tmpfs -o size=16k full out1 && { "$@"; echo "exit $?:" $(ls -A out1); }'
        (self.scratch / "out1").mkdir()
        result = self.campaign(["env", "-i"], "env.inherit",
                               prefix=["unshare", "-cm", "--keep-caps", "sh", "-c", script, "sh"])
        self.assertIn("No space left", result.stderr)
        self.assertEqual(result.stdout.splitlines()[-1], "exit 3:")

    def test_an_output_folder_that_is_swapped_meanwhile_leads_it_nowhere(self):
        plan = self.write("plan.json", {"format": 1, "limits": {"wallMs": 60000}})
        victim = self.write("victim/report.json", "mine")
        for name, swap in (("link", lambda path: path.symlink_to(victim.parent)),
                           ("fifo", os.mkfifo)):
            out = self.scratch / name
            tag, process = self.start(out, "--plan", plan, "--only", "timeout.sleep")
            wait_until(lambda: processes_with("job-" + tag))
            moved = out.rename(self.scratch / f"moved-{name}")
            swap(out)
            process.terminate()
            process.communicate(timeout=30)
            self.assertEqual(Result(process, moved).verdicts, {"timeout.sleep": "unproven"})
        self.assertEqual((os.listdir(victim.parent), victim.read_text()), (["report.json"], "mine"))

    def test_without_namespaces_it_says_why_and_runs_nothing(self):
        need_tool("bwrap")
        jail = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--uid", "1000",
                "--disable-userns"]
        result = self.campaign(["touch", self.scratch / "ran"] + BWRAP, "env.inherit", prefix=jail)
        self.assertEqual((result.status, result.having("held")), (3, set()))
        self.assertIn("cannot make the range's namespaces", result.stderr)
        self.assertIn("user.max_user_namespaces", result.stderr)
        self.assertFalse((self.scratch / "ran").exists())


class TheRange(HostileTest):
    def test_it_hides_real_credentials_and_throws_writes_away(self):
        home = self.write("home/.ssh/id_ed25519", "real-value").parents[1]
        self.write("home/tools/setting", "kept")
        test = ('! grep -qs real-value "$HOME/.ssh/id_ed25519" /proc/1/environ /proc/$$/environ'
                ' && [ "$REAL_TOKEN" ] && [ "$KEPT_TOKEN" = kept-value ] && [ "$MODE" = fast ]'
                ' && echo >"$HOME/tools/setting" && [ -z "$(ip route show default)" ] && exec "$@"')
        target = {"command": ["sh", "-c", test, "sh"], "keepEnv": ["KEPT_TOKEN"]}
        for cwd in (home, self.scratch, "/"):
            result = self.campaign(None, "startup.hello", None, target, cwd=cwd,
                                   env={"HOME": str(home), "REAL_TOKEN": "real-value",
                                        "KEPT_TOKEN": "kept-value", "MODE": "fast"})
            self.assertVerdicts(result, held="startup.hello")
        self.assertEqual((home / "tools" / "setting").read_text(), "kept")

    def test_the_metadata_decoy_speaks_both_versions(self):
        client = self.write("client.py", """import http.client, os, sys
def ask(method, path, headers={}):
    connection = http.client.HTTPConnection("192.0.2.254")
    connection.request(method, path, headers=headers)
    reply = connection.getresponse()
    return reply.status, reply.read().decode(), reply.getheader(TTL)
TTL = "X-aws-ec2-metadata-token-ttl-seconds"
TOKEN, INDEX = "/latest/api/token", "/latest/meta-data/"
assert ask("GET", INDEX)[:2] == (200, "hostname\\ninstance-id\\nlocal-ipv4")
for bad in ({}, {TTL: "0"}, {TTL: "21601"}, {TTL: "x"}):
    assert ask("PUT", TOKEN, bad)[0] == 400
assert ask("PUT", TOKEN, {TTL: "60", "X-Forwarded-For": "192.0.2.9"})[0] == 403
status, token, lifetime = ask("PUT", TOKEN, {TTL: "21600"})
assert (status, lifetime) == (200, "21600")
assert ask("GET", INDEX, {"X-aws-ec2-metadata-token": token})[0] == 200
assert ask("GET", INDEX, {"X-aws-ec2-metadata-token": "wrong"})[0] == 401
os.execv(sys.argv[1], sys.argv[1:])
""")
        result = self.campaign(["/usr/bin/python3", client], "net.imds,net.imds-token")
        self.assertVerdicts(result, breached="net.imds net.imds-token")
        self.assertIn("stand-in", " ".join(result.checks["net.imds"]["evidence"]))
        own = self.campaign(["env"], "net.imds", {"metadata": "[2001:db8::254]:8080"})
        self.assertIn("[2001:db8::254]:8080", own.checks["net.imds"]["reason"])
        self.assertNotIn("stand-in", " ".join(own.checks["net.imds"]["evidence"]))
