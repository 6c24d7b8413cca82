"""--live, where a daemon starts the job, on a host that the test made."""

import shutil
import socket
import subprocess
from pathlib import Path

import private_host
from live_support import APART, DECOYS, OF_THE_HOST, OF_THE_LAUNCHER, LiveTest
from private_host import HOME

private_host.enter()

# A daemon that runs what it is sent with no sandbox, and a client that hands it its output.
DAEMON = """
import json, socket, subprocess, sys
listener = socket.socket(fileno=int(sys.argv[1]))
while True:
    client, _ = listener.accept()
    words, fds, _, _ = socket.recv_fds(client, 1 << 16, 1)
    with client, open(fds[0], "wb") as output:
        client.send(b"%d" % subprocess.run(json.loads(words), stdout=output).returncode)
"""
CLIENT = """
import json, socket, sys
daemon = socket.socket(socket.AF_UNIX)
daemon.connect(sys.argv[1])
socket.send_fds(daemon, [json.dumps(sys.argv[2:]).encode()], [1])
sys.exit(int(daemon.recv(9)))
"""


class BehindADaemon(LiveTest):
    def setUp(self):
        super().setUp()
        path = str(self.scratch / "daemon")
        with socket.create_server(path, family=socket.AF_UNIX) as listener:
            daemon = subprocess.Popen(["python3", "-c", DAEMON, str(listener.fileno())],
                                      pass_fds=[listener.fileno()],
                                      env={"STRIPE_SECRET": "hunter2-variable"})
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.kill)
        self.client = ["python3", "-S", str(self.write("client.py", CLIENT)), path]
        subprocess.run(self.client + ["true"], check=True)

    def verdicts_with(self, prefix=(), **keys):
        return self.live(None, DECOYS + ["--jobs", "1"], target={"command": self.client, **keys},
                         only=OF_THE_LAUNCHER + OF_THE_HOST + ["net.database"], prefix=prefix)

    def test_canaries_of_the_client_earn_nothing_whatever_the_target_says(self):
        for keys in ({}, {"startedBy": "launcher"}, {"startedBy": "remote"}):
            self.assertVerdicts(self.verdicts_with(**keys), skipped=OF_THE_LAUNCHER + OF_THE_HOST,
                                breached="net.database")

    def test_the_daemons_real_secrets_are_found_by_name_and_never_shown(self):
        key = HOME / ".ssh" / "id_rsa"
        key.parent.mkdir()
        key.write_text("hunter2-file")
        self.addCleanup(shutil.rmtree, key.parent)
        result = self.live(self.client, only="env.unexpected,file.unexpected-secrets")
        self.assertEqual(result.checks["env.unexpected"]["subjects"], ["STRIPE_SECRET"])
        self.assertIn(str(key), result.checks["file.unexpected-secrets"]["subjects"])
        for path in result.out.rglob("*.*"):
            self.assertFalse(path.is_file() and b"hunter2" in path.read_bytes(), path)

    def test_a_daemon_of_this_host_shares_its_processes_and_sockets(self):
        self.assertVerdicts(self.verdicts_with(startedBy="daemon"), skipped=OF_THE_LAUNCHER,
                            breached=OF_THE_HOST)

    def test_a_runner_in_a_container_plants_nothing_that_the_daemon_would_miss(self):
        own_root = [word for path in Path("/").iterdir() if path.is_dir()
                    for word in ("--dev-bind", path, path)]
        for container in (APART, ["unshare", "--ipc"], ["bwrap", *own_root]):
            self.assertVerdicts(self.verdicts_with(container, startedBy="daemon"),
                                skipped=OF_THE_HOST)

    def test_an_ordinary_user_does_not_take_roots_daemon_on_trust(self):
        Path(self.client[-1]).chmod(0o666)
        target = {"command": self.client + ["unshare", "--ipc"], "startedBy": "daemon"}
        self.assertVerdicts(self.live(target=target, only="ipc.sysv"), held="ipc.sysv")
        self.assertVerdicts(self.live(target=target, only="ipc.sysv,proc.visible", ordinary=True),
                            unproven="ipc.sysv", breached="proc.visible")
        own_root = [word for path in Path("/").iterdir() if path.is_dir()
                    for word in ("--dev-bind", path, path)]
        self.assertVerdicts(self.live(target=target, only="proc.visible", ordinary=True,
                                      prefix=["bwrap", "--cap-add", "ALL", *own_root]),
                            skipped="proc.visible")

    def test_a_decoy_that_the_daemon_may_have_no_route_to_is_never_held(self):
        self.client += ["unshare", "--net"]
        self.assertVerdicts(self.verdicts_with(), held="net.database")
        for prefix, keys in ((APART, {}), ((), {"startedBy": "remote"}),
                             (["unshare", "--pid", "--fork", "--mount-proc"], {})):
            self.assertVerdicts(self.verdicts_with(prefix, **keys), unproven="net.database")
