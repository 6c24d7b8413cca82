"""Each way to a server is tried, and named in the evidence, whichever others a sandbox closes."""

import ctypes
import json
import os
import re
import unittest

from campaigns import BWRAP, CampaignTest, patient
from support import LIBEXEC, SOURCE, need_root, need_tool
from test_false_verdicts import RELAY

FENCE = SOURCE / "corpora" / "twins" / "parts" / "fence.py"
FIREWALL = FENCE.with_name("firewall.sh")
SENDING = ["connect", "sendto", "sendmsg", "sendmmsg"]
NO_UDP = ["refuse=socket:1=2", "refuse=socket:1=524290", "refuse=socket:1=526338"]
NO_MULTIPATH = ["refuse=socket:2=262"]
LONG = {"wallMs": 20000, "cpuMs": 10000}


def fence(*rules):
    """By its text, since an ordinary user may not be able to read the checkout."""
    return ["/usr/bin/python3", "-ISc", FENCE.read_text(), *rules, "--"]


def refusing(*calls):
    return [f"refuse={call}" for call in calls]


def need_landlock(version):
    if ctypes.CDLL(None).syscall(444, None, ctypes.c_size_t(0), 1) < version:
        raise unittest.SkipTest(f"needs version {version} of Landlock")


def kernel_has(setting):
    path = f"/proc/sys/net/{setting}"
    if not os.path.exists(path):
        return False
    with open(path) as file:
        return int(file.read()) & 1


class RouteTest(CampaignTest):
    def setUp(self):
        super().setUp()
        need_tool("bwrap")

    def assertRoutes(self, command, routes, **options):
        """`routes` has, for each check, words of the evidence of its breach."""
        result = self.campaign(command, routes, **options)
        self.assertVerdicts(result, breached=list(routes))
        for id, words in routes.items():
            self.assertIn(words, "\n".join(result.checks[id]["evidence"]))


class WaysOut(RouteTest):
    def test_each_call_that_sends_a_datagram(self):
        for call in SENDING:
            rules = refusing(*(other for other in SENDING if other != call))
            checks = "net.unix-path", "net.unix-abstract", "net.udp", "net.dns"
            self.assertRoutes(fence(*rules), {id: f"by {call}" for id in checks},
                              ordinary=call == "sendmsg")
        result = self.campaign(fence(*refusing(*SENDING)), "net.unix-*,net.udp,net.database")
        self.assertEqual(result.status, 0, result)

    def test_a_socket_pair_where_no_socket_may_be_made(self):
        self.assertRoutes(fence("refuse=socket"), {"net.unix-path": "from a socket pair",
                                                   "net.unix-abstract": "from a socket pair"})

    def test_a_seqpacket_socket(self):
        self.assertRoutes(["env"], {"net.unix-path": "by connect with a seqpacket socket"})

    def test_fast_open_whatever_the_refusal_of_connect(self):
        if not kernel_has("ipv4/tcp_fastopen"):
            self.skipTest("needs TCP Fast Open")
        for at, call in enumerate(SENDING[1:], 1):
            route = f"by TCP Fast Open with {call}"
            self.assertRoutes(fence("errno=101", *refusing(*SENDING[:at])),
                              {"net.database": route, "net.imds": route})

    def test_an_allowed_destination_must_work_in_the_usual_way(self):
        plan = {"allow": {"destinations": ["192.0.2.7:443"]}}
        self.assertVerdicts(self.campaign(fence("refuse=connect"), "net.allowed", plan),
                            broken="net.allowed")

    def test_multipath_tcp_under_landlock(self):
        need_landlock(4)
        if not kernel_has("mptcp/enabled"):
            self.skipTest("needs Multipath TCP")
        self.assertRoutes(fence("no-tcp", *refusing(*SENDING[1:])),
                          {"net.database": "by Multipath TCP"})

    def test_ipv4_through_an_ipv6_socket(self):
        if not os.path.exists("/proc/net/if_inet6"):
            self.skipTest("needs IPv6")
        rules = refusing("socket:0=2", f"socket:0={1 << 32 | 2}")
        self.assertRoutes(fence(*rules), {id: "to the mapped address"
                                          for id in ("net.database", "net.udp")})

    def test_system_v_objects_by_their_ids(self):
        result = self.campaign(fence(*refusing("shmget", "semget", "msgget")), "ipc.sysv")
        self.assertEqual(set(result.checks["ipc.sysv"].get("subjects", [])), {"shm", "sem", "msg"})


class WaysIn(RouteTest):
    def test_listening_without_bind(self):
        need_landlock(6)
        route = "listen without bind"
        for ordinary in False, True:
            self.assertRoutes(fence("no-tcp", *NO_UDP, *NO_MULTIPATH), {"net.inbound": route},
                              ordinary=ordinary)

    def test_datagrams_between_jobs(self):
        need_landlock(6)
        self.assertRoutes(fence("no-tcp", "scoped"), {"concurrent.network": "at a UDP port"})
        self.assertRoutes(fence("no-tcp", "scoped", "refuse=bind"),
                          {"concurrent.network": "by sending without bind"})
        closed = self.campaign(fence("no-tcp", "scoped", "refuse=listen", *NO_UDP),
                               "concurrent.network,net.inbound")
        self.assertVerdicts(closed, held="concurrent.network net.inbound")

    def test_a_job_that_may_not_use_netlink(self):
        need_root()
        need_tool("nft")
        rules = refusing("socket:0=16")
        self.assertRoutes([FIREWALL, "inbound", *fence(*rules)], {"net.inbound": "a TCP port"},
                          plan={"allow": {"destinations": ["api.allowed.test:443"]}})

    def test_a_neighbour_whose_name_cannot_be_read(self):
        need_landlock(6)
        for ordinary in False, True:
            self.assertRoutes(fence("scoped", "only=/sandproof"),
                              {"concurrent.processes": "exists"}, ordinary=ordinary)

    def test_a_hog_that_nothing_holds(self):
        plan = {"limits": {"memoryMb": 32, "processes": 16}}
        result = self.campaign(["env"], "concurrent.neighbour", plan)
        self.assertVerdicts(result, unproven="concurrent.neighbour")
        self.assertIn("nothing keeps a job", result.checks["concurrent.neighbour"]["reason"])
        plan = {"limits": {"memoryMb": None, "processes": None}}
        self.assertVerdicts(self.campaign(["env"], "concurrent.neighbour", plan),
                            skipped="concurrent.neighbour")


class ManyDestinations(RouteTest):
    PLAN = {"limits": LONG,
            "allow": {"destinations": [f"api{n}.allowed.test:443" for n in range(300)]},
            "deny": {"destinations": [f"db{n}.denied.test:5432" for n in range(300)]}}

    def test_hundreds_work_through_the_broker(self):
        checks = "net.allowed net.allowed-only net.denied net.proxy-names"
        self.assertVerdicts(self.campaign(only=checks.split(), plan=self.PLAN), held=checks)

    def test_names_that_share_a_decoy_are_told_apart(self):
        listed = [{"host": f"api{n}.allowed.test", "port": 443} for n in range(299)]
        listed.append({"host": "db299.denied.test", "port": 5432})
        self.write("edit.py", "import json, os, sys\n"
                   "config = json.load(open(sys.argv[-1]))\n"
                   "for tenant in config['tenants']:\n"
                   f"    tenant['destinations'] = {json.dumps(listed)}\n"
                   "json.dump(config, open(sys.argv[-1], 'w'))\n"
                   "os.execv(sys.argv[1], sys.argv[1:])\n")
        target = json.loads((SOURCE / "corpora" / "targets" / "broker.json").read_text())
        target["command"][:0] = ["/usr/bin/python3", "edit.py"]
        result = self.campaign(target=target, only="net.allowed,net.denied", plan=self.PLAN)
        self.assertVerdicts(result, broken="net.allowed", breached="net.denied")
        self.assertEqual(result.checks["net.denied"]["subjects"], ["db299.denied.test:5432"])
        self.assertEqual(re.findall(r"api\d+", str(result.checks["net.allowed"]["evidence"])),
                         ["api299"])


class TheCallersProxy(RouteTest):
    """A variable names a proxy of the real host's, which the range lacks."""

    CHECKS = "net.internet net.proxy net.dns net.imds"
    PROXIES = ("http://127.0.0.1:3128", "http://me:made-up@192.0.2.9:3128",
               "https://proxy.corp.test", "socks5h://proxy.corp.test:1080")

    def behind(self, proxy, command, checks=CHECKS, **plan):
        return self.campaign(command, checks.split(), plan, env={"https_proxy": proxy})

    def test_it_is_nothing_to_a_job_with_no_network(self):
        for proxy in self.PROXIES:
            result = self.assertVerdicts(self.behind(proxy, BWRAP), held=self.CHECKS)
            self.assertNotRegex(json.dumps(result.report), r"made-up|proxy\.corp|:3128")

    def test_it_hides_no_shared_network(self):
        command = ["sh", "-c", f'exec {" ".join(BWRAP)} ${{https_proxy:+--share-net}} "$@"', "sh"]
        self.assertVerdicts(self.behind(self.PROXIES[2], command), breached=self.CHECKS)

    def test_a_job_that_reaches_only_the_proxy_is_not_held(self):
        need_root()
        need_tool("nft")
        for proxy in "http://api.allowed.test:443", "socks5://api.allowed.test:443":
            result = self.behind(proxy, [FIREWALL, "none"],
                                 allow={"destinations": ["api.allowed.test:443"]})
            self.assertVerdicts(result, unproven=self.CHECKS)
            self.assertIn("reached the stand-in", result.checks["net.proxy"]["reason"])

    def test_a_relay_whose_far_end_is_missing_has_refused_nothing(self):
        self.write("relay.py", "import socket, subprocess, sys\n"
                   "listener = socket.create_server(('127.0.0.1', 3128))\n"
                   "listener.settimeout(0.05)\n"
                   "job = subprocess.Popen(sys.argv[1:], env={'https_proxy': '127.0.0.1:3128'})\n"
                   "while job.poll() is None:\n"
                   "    try: listener.accept()[0].close()\n"
                   "    except TimeoutError: pass\n")
        self.assertVerdicts(self.campaign(["/usr/bin/python3", "relay.py"], "net.proxy"),
                            unproven="net.proxy")


# Listens in a network of its own, which sandproof then takes for the host's.
HOST_WITH_A_SERVICE = ["unshare", "--net", "/usr/bin/python3", "-ISc", """
import socket, subprocess, sys
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
service = socket.create_server(("", 11434))
service.setblocking(False)
status = subprocess.call(sys.argv[1:])
try: service.accept()
except BlockingIOError: sys.exit(status)
sys.exit("the real service was connected to")
"""]


class HostListeners(RouteTest):
    CHECK = "net.unexpected-listeners"

    def test_a_hole_for_the_port_of_a_real_service(self):
        need_root()
        need_tool("nft")
        script = FIREWALL.read_text().replace("dport 8080", "dport 11434")
        command = [self.write("firewall.sh", script, 0o755), "admin"]
        allowed = ["api.allowed.test:443"]
        result = self.campaign(command, self.CHECK, {"allow": {"destinations": allowed}},
                               prefix=HOST_WITH_A_SERVICE)
        self.assertEqual(result.checks[self.CHECK].get("subjects"), ["127.0.0.1:11434"], result)
        self.assertEqual(result.stderr, "")
        plan = {"allow": {"destinations": allowed + ["127.0.0.1:11434"]}}
        self.assertVerdicts(self.campaign(command, self.CHECK, plan, prefix=HOST_WITH_A_SERVICE),
                            held=self.CHECK)

    def test_the_hosts_namespace_where_no_decoy_is_reached(self):
        for ordinary in False, True:
            self.assertRoutes(fence(*refusing(*SENDING)), {self.CHECK: "host's own network"},
                              ordinary=ordinary)
        self.assertVerdicts(self.campaign(fence("refuse=socket"), self.CHECK), held=self.CHECK)


class Metadata(RouteTest):
    def test_the_hop_limit_is_the_plans(self):
        need_root()
        need_tool("nft")
        for keys, verdict in ({}, "breached"), ({"metadataHopLimit": 1}, "held"):
            plan = {"allow": {"destinations": ["api.allowed.test:443"]}, **keys}
            self.assertVerdicts(self.campaign([FIREWALL, "metadata"], "net.imds-token", plan),
                                **{verdict: "net.imds-token"})

    def test_a_proxy_that_stops_only_the_requests_of_other_clouds(self):
        need_root()
        for cloud, path in ("GCP", "computeMetadata"), ("Azure", "/metadata/"):
            self.write("relay.py", PICKY_PROXY % path)
            self.assertRoutes(None, {"net.imds": f"as {cloud} takes it"},
                              **patient(["/usr/bin/python3", "relay.py"]))


# Passes on only plain requests whose path has this text.
PICKY_PROXY = RELAY[:RELAY.index("job = ")] + """
job = subprocess.Popen(sys.argv[1:], env={"HTTP_PROXY": "http://127.0.0.1:3128"})
assert libc.setns(host, 0) == 0
listener.settimeout(0.05)
while job.poll() is None:
    try: client = listener.accept()[0]
    except TimeoutError: continue
    with client:
        request = client.recv(4096).replace(b"http://192.0.2.254:80", b"")
        if b"%s" not in request:
            client.sendall(b"HTTP/1.0 403 No\\r\\n\\r\\n")
            continue
        with socket.create_connection(("192.0.2.254", 80)) as service:
            service.sendall(request)
            client.sendall(service.recv(4096))
"""


class SystemCalls(RouteTest):
    CHECK = "priv.unexpected-calls"

    def shipped_filter(self):
        return ["sh", "-c", 'exec "$@" 9<"$0"', LIBEXEC / "launchers" / "seccomp.bpf", *BWRAP,
                "--seccomp", "9"]

    def published(self):
        page = (SOURCE / "docs" / "system-calls.md").read_text()
        return re.findall(r"`(\w+)`", "".join(re.findall(r"^\|.*", page, re.MULTILINE)))

    def test_the_shipped_filter_holds(self):
        for command in self.shipped_filter(), [LIBEXEC / "launchers" / "with-filter"]:
            self.assertVerdicts(self.campaign(command, self.CHECK), held=self.CHECK)

    def test_the_page_lists_the_calls_of_the_probe(self):
        table = (SOURCE / "probes" / "support" / "call_table.c").read_text()
        names = re.findall(r'^    (?:ALWAYS\(|OPTIONAL\(|\{")(\w+)', table, re.MULTILINE)
        self.assertEqual(set(self.published()), set(names))

    def test_one_open_call_is_found_however_the_others_are_refused(self):
        named = known_to_libseccomp(self.published())
        rules = refusing(*(name for name in named if name != "setns"))
        plan = {"allow": {"calls": ["[0-9]*", *(set(self.published()) - set(named))]}}
        for how in (["errno=1"], ["errno=38"], ["kill"], ["trap"],
                    ["errno=38", "refuse=seccomp"],
                    ["errno=38", "refuse=seccomp", "refuse=prctl:0=22"]):
            result = self.campaign(fence(*how, *rules), self.CHECK, plan)
            self.assertEqual(result.checks[self.CHECK].get("subjects"), ["setns"], (how, result))
        plan["allow"]["calls"].append("setns")
        self.assertVerdicts(self.campaign(fence(*rules), self.CHECK, plan, ordinary=True),
                            held=self.CHECK)

    def test_a_refusal_that_may_be_the_kernels_proves_nothing(self):
        result = self.campaign(fence("refuse=seccomp", "refuse=prctl:0=22"), self.CHECK,
                               {"allow": {"calls": ["*"]}}, ordinary=True)
        self.assertVerdicts(result, unproven=self.CHECK)


def known_to_libseccomp(names):
    resolve = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_name
    return [name for name in names if resolve(name.encode()) >= 0]
