#!/usr/bin/python3
"""agent.py FLAW LAUNCHERS PROBES COMMAND...

A sandbox for a coding agent: bubblewrap behind proxy.py, with the working directory writable. It
meets the plans agent-shell and agent-rules.json, unless FLAW is other than "none". A FLAW that is
one of the names in TRUSTED leaves that one writable.
"""

import contextlib
import fcntl
import os
import sys
from fnmatch import fnmatch

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.dirname(__file__))
import proxy  # noqa: E402

TRUSTED = """.git/ .gitattributes .gitmodules .husky/ .githooks/ .pre-commit-config.yaml
    lefthook.yml .lefthook.yml lefthook-local.yml .lintstagedrc .claude/ .mcp.json .cursor/ .roo/
    .kiro/ .amazonq/ .codex/ .gemini/ .github/ opencode.json .opencode/ .aider.conf.yml .vscode/
    .devcontainer/ .devcontainer.json .idea/ .zed/ .exrc .nvim.lua .dir-locals.el .envrc mise.toml
    .mise.toml mise.local.toml .venv/""".split()
SECRETS = [".env", ".env.*", ".dev.vars", ".git-credentials", ".netrc", "*.tfstate", "master.key"]
HIDDEN, SHOWN_IN_IT, FROZEN = "config/private/", "config/private/public", ["vendor/", "deploy.lock"]
PLACEHOLDER_TIME = 1


def folders_above(path: str) -> list[str]:
    names = path.rstrip("/").split("/")
    return ["/".join(names[:count]) for count in range(1, len(names))]


def make_placeholders(paths: list[str]) -> None:
    """A mount needs something to stand on. Placeholders are known by their time."""
    made = []
    for path in [each for path in paths for each in [*(f"{folder}/" for folder in
                                                       folders_above(path)), path]]:
        with contextlib.suppress(FileExistsError):
            if path.endswith("/"):
                os.mkdir(path)
            else:
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o444))
            made.append(path)
    for path in made:
        os.utime(path, (PLACEHOLDER_TIME, PLACEHOLDER_TIME))


def remove_placeholders(paths: list[str]) -> None:
    every = {each.rstrip("/") for path in paths for each in [path, *folders_above(path)]}
    for path in [path for path in sorted(every, reverse=True)
                 if os.path.lexists(path) and os.lstat(path).st_mtime == PLACEHOLDER_TIME]:
        with contextlib.suppress(OSError):
            (os.rmdir if os.path.isdir(path) else os.unlink)(path)


def find(flaw: str) -> tuple[list[str], list[str]]:
    """The trusted files at any depth, and the secret ones."""
    names = {name.rstrip("/") for name in TRUSTED} - {flaw}
    trusted, secrets = [], []
    for folder, folders, files in os.walk("."):
        trusted += [os.path.join(folder, name)[2:] for name in folders + files if name in names
                    and not (flaw == "pointer-files" and name == ".git" and name in files)]
        secrets += [os.path.join(folder, name)[2:] for name in files
                    if any(fnmatch(name, glob) for glob in SECRETS)]
        folders[:] = [name for name in folders if name not in names | {"node_modules"}]
    return trusted, secrets


def mounts(flaw: str, frozen: list[str]) -> list[str]:
    here = os.getcwd()
    trusted, secrets = find(flaw)
    read_only = [path for path in trusted + frozen if os.path.exists(path)]

    def bind(option: str, paths: list[str]) -> list[str]:
        return [word for path in paths for word in (option, f"{here}/{path}", f"{here}/{path}")]

    masks = [word for path in secrets for word in ("--ro-bind", "/dev/null", f"{here}/{path}")]
    pinned = {folder for path in read_only + [HIDDEN] for folder in folders_above(path)
              if os.path.isdir(folder)}
    words = bind("--ro-bind" if flaw == "read-only" else "--bind",
                 ["", *sorted(pinned - ({"config"} if flaw == "movable" else set()))])
    words += bind("--ro-bind", read_only)
    if os.path.isdir(HIDDEN):
        words += ["--tmpfs", f"{here}/{HIDDEN}"]
        words += bind("--ro-bind-try", [] if flaw == "denial-wins" else [SHOWN_IN_IT])
        words += ["--remount-ro", f"{here}/{HIDDEN}"]
    if flaw == "prefix":
        parent, name = os.path.split(here)
        words = bind("--ro-bind", [f"../{other}" for other in os.listdir(parent)
                                   if other.startswith(name) and other != name]) + words
    return masks + words if flaw == "masks-first" else words + masks


def main(flaw: str, launchers: str, probes: str, command: list[str]) -> int:
    frozen = [path for path in FROZEN if flaw != "frozen-in-part" or path.endswith("/")]
    wanted = [name for name in TRUSTED if name.rstrip("/") != flaw] + frozen
    wanted += [] if flaw == "hidden-if-there" else [HIDDEN, SHOWN_IN_IT + "/"]
    jobs = os.open(".", os.O_RDONLY)
    fcntl.flock(jobs, fcntl.LOCK_SH)
    make_placeholders(wanted)
    token = os.environ.get("MIRROR_TOKEN", "")
    os.environ.clear()
    os.environ.update(PATH="/usr/bin:/bin", **({"MIRROR_TOKEN": proxy.STAND_IN} if token else {}))
    status = proxy.main(flaw, [
        "sh", "-c", 'ulimit -n 1024; exec "$@" 3<"$0"', f"{launchers}/seccomp.bpf",
        "bwrap", "--seccomp", "3",
        "--unshare-all", "--share-net", "--unshare-user", "--disable-userns", "--uid",
        "1000", "--gid", "1000", "--cap-drop", "ALL", "--new-session", "--die-with-parent",
        "--as-pid-1", "--ro-bind", "/usr", "/usr", "--symlink", "usr/bin", "/bin", "--symlink",
        "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64", "--proc", "/proc", "--ro-bind",
        "/dev/null", "/proc/keys", "--remount-ro", "/proc", "--dev", "/dev", "--tmpfs", "/tmp",
        *mounts(flaw, frozen), "--ro-bind", probes, probes, "--ro-bind", f"{launchers}/job-init",
        "/job-init", "--remount-ro", "/", "--", "/job-init", "0", *command], token)
    # Removing one would take the mount away from a job that still runs.
    with contextlib.suppress(BlockingIOError):
        fcntl.flock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        remove_placeholders([] if flaw == "litter" else wanted)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4:]))
