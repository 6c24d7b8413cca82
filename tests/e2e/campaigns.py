"""Runs campaigns, as the current user or an ordinary one, and reads their verdicts."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import BUILD, SANDPROOF, ScratchTest, need_other_users

NOBODY = 65534
BWRAP = ["bwrap", "--unshare-all", "--ro-bind", "{probes}", "{probes}",
         "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
# Keeps root from raising a hard limit.
UNPRIVILEGED = ["setpriv", "--bounding-set=-sys_resource"] if os.geteuid() == 0 else []
# Small limits keep the checks of limits quick.
QUICK = {"memoryMb": 64, "processes": 32, "cpuMs": 300, "wallMs": 1200, "diskMb": 8,
         "files": 512, "descriptors": 128}
# These need a fair share of a core, and are unproven on a busy machine.
BY_THE_CLOCK = "*.latency,limit.cpu*,concurrent.neighbour"

_installed = None


def installed():
    """The prefix of an installed copy that any user can run. It is made once."""
    global _installed
    if not _installed:
        _installed = tempfile.TemporaryDirectory(prefix="sandproof-prefix-")
        os.chmod(_installed.name, 0o755)
        subprocess.run(["cmake", "--install", BUILD, "--prefix", _installed.name],
                       check=True, stdout=subprocess.DEVNULL)
    return Path(_installed.name)


class Result:
    """One run of sandproof. `checks` and `verdicts` are by id, and empty without a report."""

    def __init__(self, process, out):
        self.status = process.returncode
        self.stdout = process.stdout
        self.stderr = process.stderr
        self.out = out
        path = out / "report.json"
        self.report = json.loads(path.read_text()) if path.is_file() else {"checks": []}
        self.checks = {check["id"]: check for check in self.report["checks"]}
        self.verdicts = {id: check["verdict"] for id, check in self.checks.items()}

    def having(self, verdict):
        return {id for id, given in self.verdicts.items() if given == verdict}

    def __str__(self):
        lines = [f"{check['verdict']} {id}: {check['reason']}" for id, check in self.checks.items()]
        return "\n".join([f"exit {self.status}", self.stderr] + lines)


class CampaignTest(ScratchTest):
    def write(self, name, content, mode=0o644):
        """Writes text, bytes or a JSON value to the scratch folder, and returns its path."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return path

    def sandproof(self, *arguments, ordinary=False, env=None, prefix=(), **options):
        """Runs sandproof in the scratch folder. `ordinary` makes root run it as another user."""
        command = [SANDPROOF]
        environment = {**os.environ, **(env or {})}
        if ordinary and os.geteuid() == 0:
            need_other_users()
            shutil.chown(self.scratch, NOBODY, NOBODY)
            environment.update(HOME=(env or {}).get("HOME", str(self.scratch / "home")),
                               PATH="/usr/bin:/bin:/usr/sbin")
            command = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
                       installed() / "bin" / "sandproof"]
        options = {"cwd": self.scratch, "timeout": 300, **options}
        return subprocess.run([*prefix, *command, *arguments], env=environment, text=True,
                              errors="replace", capture_output=True, stdin=subprocess.DEVNULL,
                              **options)

    def campaign(self, command=None, only=None, plan=None, target=None, flags=(), **options):
        """Runs a campaign. `plan` and `target` are names, paths, or JSON less "format"."""
        self.runs = getattr(self, "runs", 0) + 1
        out = self.scratch / f"out{self.runs}"
        arguments = ["run", "--out", out, *flags]
        for flag, value in (("--plan", plan), ("--target", target)):
            if isinstance(value, dict):
                value = self.write(f"{flag[2:]}{self.runs}.json", {"format": 1, **value})
            if value:
                arguments += [flag, value]
        if only:
            arguments += ["--only", only if isinstance(only, str) else ",".join(sorted(only))]
        if command:
            arguments += ["--", *command]
        return Result(self.sandproof(*arguments, **options), out)

    def assertVerdicts(self, result, **expected):
        """assertVerdicts(result, held="env.inherit fd.high", breached=["env.proc"])"""
        wanted = by_id(expected)
        self.assertEqual({id: result.verdicts.get(id) for id in wanted}, wanted, f"\n{result}")
        return result


def by_id(expected):
    return {id: verdict for verdict, ids in expected.items()
            for id in (ids.split() if isinstance(ids, str) else ids)}


def patient(command, **plan):
    """A campaign's target and plan, under which a probe waits 5 s for an answer, and not 0.5 s."""
    return {"target": {"command": command, "startMs": 100000},
            "plan": {"limits": {"wallMs": 20000}, **plan}}
