"""The real runtimes and servers that scripts/install-runtimes provides."""

import functools
import subprocess

from support import SOURCE, need_tool


@functools.cache
def environment():
    need_tool("npm")
    need_tool("micromamba")
    lines = subprocess.check_output([SOURCE / "scripts" / "install-runtimes"], text=True)
    return dict(line.split("=", 1) for line in lines.splitlines())
