"""Moves a test module onto a host of its own, where --live and packs can do no harm."""

import os
import subprocess
import sys
from pathlib import Path

from campaigns import CampaignTest
from support import BUILD, SOURCE

ADDRESS = "192.0.2.1"  # the host's own, besides loopback
HOME = Path("/home/operator")
FRESH = ["/tmp", "/var/tmp", "/dev/shm", "/run", "/home", "/root"]
_STAGE = "SANDPROOF_PRIVATE_HOST"


def _furnish():
    kept = {path.resolve(): os.open(path, os.O_PATH) for path in (SOURCE, BUILD)}
    for folder in FRESH:
        subprocess.run(["mount", "-t", "tmpfs", "fresh", folder], check=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "ro", "hidden", "/sys/fs/cgroup"], check=True)
    for path, fd in kept.items():
        if not path.exists():
            path.mkdir(parents=True)
            subprocess.run(["mount", "--no-canonicalize", "--bind", f"/proc/self/fd/{fd}", path],
                           check=True, pass_fds=[fd])
        os.close(fd)
    HOME.mkdir()
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "add", ADDRESS + "/32", "dev", "lo"], check=True)


def enter():
    """Starts the interpreter again in fresh namespaces, with an empty environment and home."""
    if os.environ.get(_STAGE) == "entering":
        _furnish()
        os.environ[_STAGE] = "inside"
    if _STAGE in os.environ:
        return
    kept = {name: value for name, value in os.environ.items()
            if name == "CI" or name.startswith(("SANDPROOF_", "PYTHON")) or "SAN_OPTIONS" in name}
    user = ["--user", "--map-root-user"] if os.geteuid() else []
    # The shell is the first process, which takes in the orphans.
    os.execvpe("unshare",
               ["unshare", *user, "--net", "--mount", "--ipc", "--uts", "--pid", "--kill-child",
                "--mount-proc", "bash", "-c", '"$@"; exit', "init", sys.executable,
                *sys.orig_argv[1:]],
               {**kept, _STAGE: "entering", "HOME": str(HOME),
                "PATH": "/usr/bin:/bin:/usr/sbin:/sbin"})


def state(*more):
    """All that a run could leave on this host: files, IPC objects, mounts and processes."""
    found = {str(path) for folder in (*FRESH, *more) for path in Path(folder).iterdir()}
    found |= {str(path) for path in HOME.rglob("*")}
    for table in ("sysvipc/shm", "sysvipc/sem", "sysvipc/msg", "self/mounts"):
        found |= set(Path("/proc", table).read_text().splitlines())
    return found | {f"process {path.name}" for path in Path("/proc").glob("[0-9]*")}


class PrivateHostTest(CampaignTest):
    def setUp(self):
        self.assertEqual(os.environ.get(_STAGE), "inside", "call private_host.enter() first")
        super().setUp()
