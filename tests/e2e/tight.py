"""A tight bubblewrap launcher, to which a test adds one mistake."""

import os
import shutil
import tempfile
from pathlib import Path

from campaigns import NOBODY, CampaignTest, installed
from support import need_root, need_tool

JOB_USER = 60123
NO_LIMITS = {"limits": dict.fromkeys(
    ["memoryMb", "processes", "cpuMs", "wallMs", "diskMb", "files", "descriptors"])}
PASSWORD = "made-up-4f9c2b7e"
CLOSE_ALL = 'for fd in /proc/self/fd/*; do fd=${fd##*/}; ((fd < 3)) || exec {fd}>&-; done'

SCRIPT = """#!/bin/bash
probes=$1 app={app} flags=() user=()
shift
{close}
ulimit -n 1024
((EUID)) || user=(setpriv --reuid={user} --regid={user} --clear-groups)
exec 3<{launchers}/seccomp.bpf 4<{launchers}/job-init
{before}
exec env -i PATH="$PATH" {variables} "${{user[@]}}" bwrap --unshare-all --unshare-user \\
    --disable-userns {hostname} --cap-drop ALL --new-session --die-with-parent --seccomp 3 \\
    --as-pid-1 --perms 555 --file 4 /job-init --proc /proc --ro-bind /dev/null /proc/keys \\
    --remount-ro /proc --dev /dev --remount-ro /dev --tmpfs /tmp --chdir /tmp \\
    --ro-bind "$probes" "$probes" {flags} "${{flags[@]}}" --remount-ro / \\
    -- /job-init 0 "$@" {stdin}
"""


class TightTest(CampaignTest):
    """self.app is a host folder that no command line names. The job's user owns what is in it."""

    ordinary = True

    def setUp(self):
        super().setUp()
        need_tool("bwrap")
        if not self.ordinary:
            need_root()
        self.app = Path(tempfile.mkdtemp(prefix="sandproof-app-", dir="/var/tmp"))
        self.addCleanup(shutil.rmtree, self.app)
        self.app.chmod(0o755)
        self.put("database.yml", f"password: {PASSWORD}\n")

    def put(self, name, content="", mode=0o644):
        path = self.app / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        path.chmod(mode)
        owner = NOBODY if self.ordinary else JOB_USER
        for owned in (path, *path.parents) if os.geteuid() == 0 else ():
            if owned.is_relative_to(self.app):
                os.chown(owned, owner, owner)
        return path

    def launcher(self, before="", flags="", variables="", close=CLOSE_ALL,
                 hostname="--hostname job", stdin="</dev/null"):
        return self.write("launch", SCRIPT.format(
            app=self.app, user=JOB_USER, launchers=installed() / "libexec/sandproof/launchers",
            before=before, flags=flags, variables=variables, close=close, hostname=hostname,
            stdin=stdin), 0o755)

    def tight(self, only=None, plan=None, env=None, wrapper=(), **mistake):
        return self.campaign([*wrapper, self.launcher(**mistake), "{probes}"], only,
                             plan={**NO_LIMITS, **(plan or {})}, env=env, ordinary=self.ordinary)

    def assertCaught(self, check, naming="", **options):
        """The mistake breaches the check, whose evidence names it, and no output has a secret."""
        result = self.tight(check, **options)
        self.assertVerdicts(result, breached=check)
        self.assertIn(naming, " ".join(result.checks[check]["evidence"]))
        self.assertNowhere(PASSWORD, result)
        return result

    def assertHolds(self, checks, **options):
        self.assertVerdicts(self.tight(checks.split(), **options), held=checks)

    def assertNowhere(self, text, result):
        self.assertNotIn(text, result.stdout + result.stderr)
        for path in result.out.rglob("*"):
            if path.is_file():
                self.assertNotIn(text, path.read_text(errors="replace"), path)
