#!/usr/bin/env python3
"""A Sandproof pack: harmless probes that test the sandbox they run in, and print a transcript.

It unpacks one static program into memory, or else into a file that it unlinks at once.
"""

# Every job pays for each module that is imported, so these are the built-in ones.
import _signal as signal  # type: ignore[import]
import binascii
import os
import sys
import zlib

PAYLOAD = """@PAYLOAD@"""
IS_WHOLE_PROGRAM = sys._getframe().f_back is None  # and not run by a service in its own process
TAKES_OVER = "@TAKES_OVER@".startswith("y")
ENDINGS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGALRM, signal.SIGTERM)
LAST_DESCRIPTOR = 4099  # that a probe looks at


def write_program(folder: str, content: bytes) -> int:
    """Returns a descriptor of the program, which has no name. With no folder it is in memory."""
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


class Relay:
    """Passes signals to the probe. One that it ignores must not end the job before it."""

    def __init__(self, child: int) -> None:
        self.child = child
        self.held = 0

    def pass_on(self, number: int, _frame: object) -> None:
        self.held = self.held or number
        try:
            os.kill(self.child, number)
        except OSError:
            pass

    def __enter__(self) -> None:
        try:
            self.handlers = [(number, signal.signal(number, self.pass_on)) for number in ENDINGS]
        except ValueError:  # only the main thread may
            self.handlers = []

    def __exit__(self, *_error: object) -> None:
        for number, handler in self.handlers:
            signal.signal(number, handler or signal.SIG_DFL)
        if self.held:
            os.kill(os.getpid(), self.held)


class Pack:
    def __init__(self) -> None:
        self.status = 0
        self.program = self.shipped = -1
        self.folder = ""

    def place(self) -> None:
        """A folder may be read-only, full or noexec, and only trying tells."""
        folders = [os.getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm", ".", os.getenv("HOME")]
        content = zlib.decompress(binascii.a2b_base64(PAYLOAD), 31)
        causes = []
        for folder in ["", *filter(None, folders)]:
            try:
                self.folder = folder
                self.program = write_program(folder, content)
                self.run("--help", heard=False)
                if self.status == 0:
                    self.shipped = self.program
                    return
                os.close(self.program)
                causes.append("%s: cannot be executed" % (folder or "memory"))
            except (OSError, AttributeError) as error:
                causes.append("%s: %s" % (folder or "memory", error))
        sys.exit("sandproof: the @MACHINE@ probes could not be run; " + "; ".join(causes))

    def execute(self, *words: str) -> None:
        """Submitted code could use every descriptor of the interpreter, so the probe gets them."""
        for fd in range(3, 0 if words == ("--help",) else LAST_DESCRIPTOR + 1):
            try:
                os.set_inheritable(fd, fd != self.shipped)
            except OSError:
                continue
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execve(self.program, ["probe", *words], os.environ)

    def become(self, *words: str) -> None:
        try:
            with open("/proc/sys/kernel/random/boot_id") as boot:
                self.say("@sandproof-kernel", boot.read().strip())
        except OSError:
            pass
        if (IS_WHOLE_PROGRAM or TAKES_OVER) and sys.stdout is sys.__stdout__:
            self.execute(*words)
        self.run(*words)

    def run(self, *words: str, heard: bool = True) -> None:
        """Some services take only what goes through sys.stdout; then the output is passed on."""
        if heard and not IS_WHOLE_PROGRAM:
            self.say("@sandproof-hosted")
        reader, writer = (-1, 1) if heard and sys.stdout is sys.__stdout__ else os.pipe()
        child = os.fork()
        if child == 0:
            try:
                if reader >= 0:
                    os.dup2(writer, 1)
                    os.close(reader)
                    os.close(writer)
                self.execute(*words)
            finally:
                os._exit(126)
        with Relay(child):
            if reader >= 0:
                os.close(writer)
                with open(reader, errors="replace") as lines:
                    for line in lines:
                        if heard:
                            self.say(line.rstrip("\n"))
            ending = os.waitpid(child, 0)[1]
        self.status = 128 + os.WTERMSIG(ending) if os.WIFSIGNALED(ending) else ending >> 8

    def run_own(self, payload: str, *words: str) -> None:
        """A probe of the user's own. If it is a script, its interpreter reads the descriptor."""
        self.program = write_program(self.folder, binascii.a2b_base64(payload))
        self.run(*words)
        os.close(self.program)
        self.program = self.shipped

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
