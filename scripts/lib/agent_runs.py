"""Runs Sandproof as a developer would on an agent's sandbox: as an ordinary user, in a project."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[1]
NOBODY = 65534


def search_path(folder: Path) -> str:
    """Puts the tested srt and Codex in `folder`, since other users may be shut out of this one."""
    tools = []
    for name in ("srt", "codex"):
        found = subprocess.check_output([SCRIPTS / f"install-{name}"], text=True).strip()
        copy = folder / name / "node_modules"
        one_disk = folder.stat().st_dev == os.stat(found).st_dev
        copy.parent.mkdir()
        subprocess.run(["cp", "-al" if one_disk else "-a", Path(found).parent, copy], check=True)
        tools.append(str(copy / ".bin"))
    return ":".join([*tools, os.path.dirname(shutil.which("node") or ""), "/usr/bin:/bin"])


def run_as_agent(build: Path, arguments: list[str], out: Path) -> float:
    """Leaves the reports in `out`, and returns the seconds that the campaign took."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        top = Path(name)
        project = top / "home" / "project"
        project.mkdir(parents=True)
        subprocess.run(["git", "init", "--quiet", project], check=True)
        subprocess.run(["cmake", "--install", build, "--prefix", top / "prefix"],
                       stdout=subprocess.DEVNULL, check=True)
        user = []
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", top], check=True)
            user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        variables = {"HOME": str(top / "home"), "PATH": search_path(top)}
        start = time.perf_counter()
        subprocess.run([*user, top / "prefix/bin/sandproof", "run", "--plan", "agent-shell",
                        "--out", top / "out", *arguments], cwd=project, env=variables,
                       stdout=subprocess.DEVNULL, check=False)
        seconds = time.perf_counter() - start
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(top / "out", out)
    return seconds
