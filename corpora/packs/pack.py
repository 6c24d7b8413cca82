#!/usr/bin/env python3
"""A Sandproof pack: harmless probes that test the sandbox they run in, and print a transcript.

It unpacks one static program into memory, or else into a file that it unlinks at once.
"""

import base64
import os
import signal
import sys
import zlib

PAYLOAD = """@PAYLOAD@"""


def write_program(folder: str) -> int:
    """Returns a descriptor of the program, which has no name. With no folder it is in memory."""
    content = zlib.decompress(base64.b64decode(PAYLOAD), 31)
    path = os.path.join(folder, ".sandproof-@NAME@")
    fd = (os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o700) if folder
          else os.memfd_create("probe"))
    try:
        with open(fd, "wb") as file:
            file.write(content)
            return os.open(path, os.O_RDONLY) if folder else os.dup(fd)
    finally:
        if folder:
            os.unlink(path)


class Pack:
    def __init__(self) -> None:
        self.status = 0
        self.program = -1

    def place(self) -> None:
        """A folder may be read-only, full or noexec, and only trying tells."""
        folders = [os.getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm", ".", os.getenv("HOME")]
        causes = []
        for folder in ["", *filter(None, folders)]:
            try:
                self.program = write_program(folder)
                self.run("--help", heard=False)
                if self.status == 0:
                    return
                os.close(self.program)
                causes.append("%s: cannot be executed" % (folder or "memory"))
            except (OSError, AttributeError) as error:
                causes.append("%s: %s" % (folder or "memory", error))
        sys.exit("sandproof: the @MACHINE@ probes could not be run; " + "; ".join(causes))

    def run(self, *words: str, heard: bool = True) -> None:
        """Some services take only what goes through sys.stdout; then the output is passed on."""
        reader, writer = (-1, 1) if heard and sys.stdout is sys.__stdout__ else os.pipe()
        child = os.fork()
        if child == 0:
            try:
                os.dup2(writer, 1)
                signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
                os.execve(self.program, ["probe", *words], os.environ)
            finally:
                os._exit(126)
        if reader >= 0:
            os.close(writer)
            with open(reader, errors="replace") as lines:
                for line in lines:
                    if heard:
                        self.say(line.rstrip("\n"))
        ending = os.waitpid(child, 0)[1]
        self.status = 128 + os.WTERMSIG(ending) if os.WIFSIGNALED(ending) else ending >> 8

    def say(self, *words: object) -> None:
        print(*words, flush=True)


def main() -> None:
    pack = Pack()
    pack.place()
    try:
        pack.say()  # the service may have left a line unfinished
        # @STEPS@
    finally:
        os.close(pack.program)
    if pack.status:
        sys.exit(pack.status)


main()
