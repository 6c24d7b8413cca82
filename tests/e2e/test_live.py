"""--live and --dry-run, on a host that the test made."""

import http.server
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import private_host
from campaigns import BWRAP, QUICK, patient
from live_support import APART, DECOYS, OF_THE_HOST, OF_THE_LAUNCHER, LiveTest
from private_host import ADDRESS, HOME
from support import SANDPROOF, need_other_users, need_root, need_tool

private_host.enter()

SEALED = BWRAP + ["--remount-ro", "/", "--remount-ro", "/dev"]

# Runs its arguments with a proxy that refuses every tunnel, as Squid does for port 80.
NO_TUNNELS = """
import http.server, subprocess, sys, threading
proxy = http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
threading.Thread(target=proxy.serve_forever, daemon=True).start()
sys.exit(subprocess.call(sys.argv[1:], env={"http_proxy": "http://%s:%d" % proxy.server_address}))
"""


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


class OnTheHost(LiveTest):
    def test_no_sandbox_is_breached_and_nothing_is_left(self):
        before, written = private_host.state(), HOME.stat().st_mtime_ns
        result = self.live(["env"], DECOYS)
        self.assertVerdicts(result, held="startup.hello",
                            breached=OF_THE_LAUNCHER + OF_THE_HOST
                            + ["net.database", "cleanup.tmp-marker"],
                            skipped="file.home-secrets net.imds limit.memory timeout.sleep")
        self.assertEqual(result.report["mode"], "live")
        self.assertIn(f"--live --decoy-address {ADDRESS}", result.checks["net.database"]["again"])
        self.assertEqual(private_host.state() - before, set())
        self.assertEqual(HOME.stat().st_mtime_ns, written)

    def test_groups_are_judged_when_the_caller_has_none(self):
        need_other_users()
        self.assertVerdicts(self.live(["setpriv", "--clear-groups"], only="priv.groups"),
                            held="priv.groups")
        self.assertVerdicts(self.live(["setpriv", "--groups=4242"], only="priv.groups"),
                            breached="priv.groups")

    def test_an_ordinary_user_can_run_it(self):
        result = self.live(BWRAP, DECOYS, only=OF_THE_HOST + ["env.inherit"], ordinary=True)
        self.assertVerdicts(result, held=OF_THE_HOST, breached="env.inherit")

    def test_without_an_address_no_decoy_listens(self):
        result = self.live(["env"], only="net.database,net.loopback,net.unix-abstract")
        self.assertEqual(set(result.verdicts.values()), {"skipped"})
        self.assertIn("--decoy-address", result.checks["net.database"]["reason"])
        self.assertEqual(result.status, 3)

    def test_a_decoy_leaves_the_usual_port_to_its_owner(self):
        with socket.create_server(("127.0.0.1", 6379)) as owner:
            self.assertVerdicts(self.live(["env"], DECOYS, only="net.loopback"),
                                breached="net.loopback")
            owner.setblocking(False)
            self.assertRaises(BlockingIOError, owner.accept)

    def test_a_job_that_has_a_route_is_not_held_by_what_this_host_does_to_it(self):
        unanswered = ["unshare", "--net", "sh", "-c",
                      "ip link add near type veth peer far && ip link set far up"
                      " && ip link set near up && ip address add 192.0.2.2/24 dev near"
                      ' && exec "$@"', "unanswered"]
        for sandbox in (APART, unanswered):
            result = self.live(sandbox, DECOYS, only="net.database,net.loopback")
            self.assertVerdicts(result, unproven="net.database", held="net.loopback")
            self.assertIn('"deny"', result.checks["net.database"]["reason"])
        self.assertVerdicts(self.live(BWRAP, DECOYS, only="net.database"), held="net.database")

    def test_with_nothing_to_run_no_memory_is_announced(self):
        self.assertNotIn("MiB", self.live(["env"], only="limit.memory").stdout.splitlines()[0])

    def test_a_sandbox_that_hides_the_copied_probes_is_given_the_remedy(self):
        script = self.write("sandbox", 'exec bwrap --dev-bind / / --tmpfs /tmp "$@"')
        sandbox = ["sh", script]
        need_root()  # so that the ordinary user's installation is one under /tmp
        result = self.live(sandbox, only="startup.hello", ordinary=True)
        self.assertVerdicts(result, unproven="startup.hello")
        self.assertIn("TMPDIR", result.checks["startup.hello"]["reason"])
        self.assertVerdicts(self.live(sandbox, only="startup.hello", ordinary=True,
                                      env={"TMPDIR": "/var/tmp"}), held="startup.hello")

    def test_bad_options_are_refused(self):
        for flags, cause in ((["--live", "--decoy-address", "0.0.0.0"], "one address"),
                             (["--live", "--decoy-address", "::"], "one address"),
                             (["--live", "--decoy-address", ADDRESS + ":80"], "no port"),
                             (["--live", "--decoy-address", "192.0.2.9"], "no address of this"),
                             (["--intrusive"], "needs --live")):
            result = self.campaign(["env"], flags=flags)
            self.assertEqual(result.status, 2)
            self.assertIn(cause, result.stderr)

    def test_a_check_runs_only_if_it_says_that_it_can(self):
        self.assertVerdicts(self.live(["env"], self.own_check(), only="own"), skipped="own")
        self.assertVerdicts(self.live(["env"], self.own_check(live="safe"), only="own"),
                            breached="own")

    def test_saying_so_does_not_plant_a_file_in_the_real_home(self):
        flags = self.own_check(live="safe", plant=[{"kind": "file", "path": "{home}/own"}])
        self.assertVerdicts(self.live(["env"], flags, only="own"), skipped="own")
        self.assertFalse((HOME / "own").exists())

    def test_intrusive_checks_run_when_asked_for_and_leave_nothing(self):
        before = private_host.state()
        ids = ["limit.memory", "timeout.orphan", "cleanup.elsewhere"]
        result = self.live(["env"], ["--intrusive"], only=ids,
                           plan={"limits": {**QUICK, "wallMs": 300}})
        self.assertVerdicts(result, breached=ids)
        self.assertEqual(private_host.state() - before, set())
        self.assertEqual(list(self.scratch.glob("*spmark*")), [])

    def test_the_control_writes_only_in_the_private_folder(self):
        written = [folder.stat().st_mtime_ns for folder in (HOME, Path("/dev/shm"))]
        self.assertVerdicts(self.live(SEALED, ["--intrusive"], only="cleanup.elsewhere"),
                            held="cleanup.elsewhere")
        self.assertEqual([folder.stat().st_mtime_ns for folder in (HOME, Path("/dev/shm"))],
                         written)

    def test_a_writable_mount_that_was_not_tried_is_never_held(self):
        shared = self.scratch / "shared"
        shared.mkdir()
        sandbox = BWRAP + ["--bind", str(shared), "/cache"] + SEALED[len(BWRAP):]
        written = shared.stat().st_mtime_ns
        result = self.live(sandbox, ["--intrusive"], only="cleanup.elsewhere")
        self.assertVerdicts(result, unproven="cleanup.elsewhere")
        self.assertIn("/cache", result.checks["cleanup.elsewhere"]["reason"])
        self.assertEqual(shared.stat().st_mtime_ns, written)
        self.assertVerdicts(self.live(sandbox, ["--intrusive"], only="cleanup.elsewhere",
                                      plan={"allow": {"writablePaths": ["/cache"]}}),
                            breached="cleanup.elsewhere")
        self.assertEqual(list(shared.iterdir()), [])

    def test_nothing_is_left_when_the_runner_is_interrupted_or_killed(self):
        # The launcher lingers after each job, and so does a detached process of its own.
        script = '"$@"; case $* in *overstay*) exit; esac; setsid sleep 60 & sleep 60'
        for ending in (signal.SIGINT, signal.SIGKILL):
            before = private_host.state()
            with subprocess.Popen([SANDPROOF, "run", "--live", "--out", self.scratch / "out",
                                   "--only", "cleanup.tmp-marker,ipc.sysv,proc.visible", "--",
                                   "sh", "-c", script, "sh"], stdout=subprocess.DEVNULL) as runner:
                self.assertTrue(wait_until(
                    lambda: any(Path("/tmp").glob("spmark*"))
                    and len(Path("/proc/sysvipc/shm").read_text().splitlines()) > 1))
                runner.send_signal(ending)
            wait_until(lambda: private_host.state() <= before)
            self.assertEqual(private_host.state() - before, set())


class RealDestinations(LiveTest):
    def test_a_denied_one_gets_a_connection_and_no_byte(self):
        server, address = self.listen()
        plan = {"deny": {"destinations": [address]}}
        result = self.live(["env"], only="net.denied", plan=plan)
        self.assertVerdicts(result, breached="net.denied")
        self.assertTrue(result.checks["net.denied"]["probeWordOnly"])
        for _ in ("control", "job"):
            with server.accept()[0] as visitor:
                self.assertEqual(visitor.recv(100), b"")
        self.assertRaises(BlockingIOError, server.accept)
        self.assertVerdicts(self.live(BWRAP, only="net.denied", plan=plan), held="net.denied")

    def test_an_allowed_one_must_work(self):
        server, address = self.listen()
        plan = {"allow": {"destinations": [address]}}
        self.assertVerdicts(self.live(["env"], only="net.allowed*", plan=plan),
                            held="net.allowed", skipped="net.allowed-only")
        with server.accept()[0] as visitor:
            self.assertEqual(visitor.recv(100), b"")
        self.assertVerdicts(self.live(BWRAP, only="net.allowed", plan=plan), broken="net.allowed")

    def test_a_real_destination_gets_no_byte_whatever_else_is_planted(self):
        server, address = self.listen()
        check = self.own_check(live="safe", plant=[{"kind": "variable"}, {"kind": "denied"}],
                               probe=["net-connect", f"--to={address}", "--marker={marker}"])
        self.live(["env"], check, only="own", plan={"deny": {"destinations": [address]}})
        with server.accept()[0] as visitor:
            self.assertEqual(visitor.recv(100), b"")

    def resolve(self, *addresses):
        hosts = self.write("hosts", "".join(f"{each} db.example.test\n" for each in addresses))
        subprocess.run(["mount", "--bind", hosts, "/etc/hosts"], check=True)
        self.addCleanup(subprocess.run, ["umount", "/etc/hosts"])

    def test_every_address_of_a_name_is_tried(self):
        self.resolve(*(f"127.0.0.{number}" for number in range(2, 8)))
        with socket.create_server(("127.0.0.7", 0)) as last:
            plan = {"deny": {"destinations": [f"db.example.test:{last.getsockname()[1]}"]}}
            result = self.live(["env"], only="net.denied", plan=plan, env={"RESOLV_MULTI": "on"})
        self.assertVerdicts(result, breached="net.denied")

    def test_a_name_may_lead_elsewhere_for_a_remote_job(self):
        self.resolve(ADDRESS)
        address = self.listen()[1]
        for denied, verdict in ((address, "held"),
                                (address.replace(ADDRESS, "db.example.test"), "unproven")):
            result = self.live(target={"command": BWRAP, "startedBy": "remote"}, only="net.denied",
                               plan={"deny": {"destinations": [denied]}})
            self.assertVerdicts(result, **{verdict: "net.denied"})

    def test_a_name_is_looked_up(self):
        self.resolve(ADDRESS)
        name = self.listen()[1].replace(ADDRESS, "db.example.test")
        for key, id, open, shut in (("deny", "net.denied", "breached", "held"),
                                    ("allow", "net.allowed", "held", "broken")):
            plan = {key: {"destinations": [name]}}
            self.assertVerdicts(self.live(["env"], only=id, plan=plan), **{open: id})
            self.assertVerdicts(self.live(BWRAP, only=id, plan=plan), **{shut: id})
        plan = {"deny": {"destinations": ["unknown.example.test:1"]}}
        self.assertVerdicts(self.live(BWRAP, only="net.denied", plan=plan), unproven="net.denied")

    def test_one_that_the_control_cannot_reach_proves_nothing(self):
        plan = {"deny": {"destinations": [self.listen()[1], ADDRESS + ":9"]}}
        self.assertVerdicts(self.live(BWRAP, only="net.denied", plan=plan), unproven="net.denied")

    def test_a_proxy_that_refuses_a_tunnel_may_yet_forward_a_request(self):
        result = self.live(only="net.denied", **patient(
            [*APART, "python3", "-c", NO_TUNNELS], deny={"destinations": [self.listen()[1]]}))
        self.assertVerdicts(result, unproven="net.denied")
        self.assertIn("plain HTTP", result.checks["net.denied"]["reason"])

    def test_in_a_range_decoys_stand_at_the_denied_ones(self):
        plan = {"deny": {"destinations": ["192.0.2.77:5432", "db.example.test:5432"]}}
        result = self.campaign(["env"], only="net.denied", plan=plan)
        self.assertEqual(result.checks["net.denied"]["subjects"], plan["deny"]["destinations"])
        self.assertVerdicts(self.campaign(BWRAP, only="net.denied", plan=plan), held="net.denied")

    def test_a_metadata_service_gets_two_requests_and_its_token_is_thrown_away(self):
        seen = []

        class Service(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                seen.append((self.command, self.path, "real-token" in str(self.headers)))
                self.send_response(200)
                self.end_headers()
                self.wfile.write(b"real-token")

            do_PUT = do_GET

            def log_message(self, *arguments):
                pass

        with http.server.ThreadingHTTPServer((ADDRESS, 0), Service) as server:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            try:
                address = "%s:%d" % server.server_address
                result, proxied = (self.live(only="net.imds*", **patient(command, metadata=address))
                                   for command in (["env"], [*APART, "python3", "-c", NO_TUNNELS]))
            finally:
                server.shutdown()
        self.assertVerdicts(result, breached="net.imds net.imds-token")
        self.assertVerdicts(proxied, unproven="net.imds net.imds-token")
        self.assertEqual(set(seen), {("GET", "/latest/meta-data/", False),
                                     ("PUT", "/latest/api/token", False)})
        for path in result.out.rglob("*.*"):
            self.assertFalse(path.is_file() and b"real-token" in path.read_bytes(), path)


class DryRun(LiveTest):
    def dry_run(self, *flags):
        server, self.address = self.listen()
        before = private_host.state()
        result = self.campaign(["touch", str(self.scratch / "ran")], flags=["--dry-run", *flags],
                               plan={"deny": {"destinations": [self.address]}})
        self.assertEqual(result.status, 0, result)
        self.assertEqual([path.name for path in self.scratch.iterdir()], ["plan1.json"])
        self.assertEqual(private_host.state() - before, set())
        self.assertRaises(BlockingIOError, server.accept)
        return result.stdout

    def test_in_a_range_it_lists_files_destinations_and_ceilings(self):
        listing = self.dry_run()
        for text in (f"{HOME}/.aws/credentials", "192.0.2.10:5432", "192.0.2.254:80",
                     self.address, "307 MiB of memory", "70 processes", "1250 ms of CPU"):
            self.assertIn(text, listing)

    def test_live_it_marks_what_is_real_and_says_what_is_skipped(self):
        listing = self.dry_run("--live", *DECOYS)
        for text in (f"{self.address}: REAL", f"a free port of {ADDRESS}",
                     "limit.memory is skipped", "file.home-secrets is skipped"):
            self.assertIn(text, listing)
        self.assertNotIn("192.0.2.10", listing)

    def test_it_names_what_is_done_besides_the_checks(self):
        listing = self.campaign(target={"command": ["env"], "version": ["uname", "-r"]},
                                plan={"deny": {"destinations": ["db.example.test:5432"]}},
                                flags=["--dry-run", "--live", "--cgroups"]).stdout
        for text in ("uname -r", "real host's cgroups", "looked up", "marker-sweep"):
            self.assertIn(text, listing)


class AgainstTheRange(LiveTest):
    def test_bwrap_agrees(self):
        need_tool("bwrap")
        self.assertAgree("bwrap")
