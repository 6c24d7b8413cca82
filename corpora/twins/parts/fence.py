#!/usr/bin/python3
"""fence.py RULE... -- COMMAND...

Runs the command under a seccomp filter and Landlock, with no namespace. The rules:

  refuse=CALL[:ARGUMENT=VALUE]  the call fails, or only if that argument has that value
  errno=N, kill, trap           how the calls named after it fail (default EPERM)
  no-tcp                        Landlock refuses to bind or connect a TCP socket
  scoped                        Landlock refuses abstract sockets and signals from inside to outside
  only=FOLDER                   Landlock refuses to read and list files anywhere else
"""

import ctypes
import os
import struct
import sys

ALLOW, ERRNO, TRAP, KILL, EQUAL = 0x7FFF0000, 0x50000, 0x30000, 0x80000000, 4
CREATE_RULESET, ADD_RULE, RESTRICT_SELF, NO_NEW_PRIVS = 444, 445, 446, 38
READ_AND_LIST, BIND_AND_CONNECT, SOCKETS_AND_SIGNALS = 0xC, 3, 3

libc = ctypes.CDLL(None)


def values(rules: list[str], key: str) -> list[str]:
    return [rule.partition("=")[2] for rule in rules if rule.startswith(key + "=")]


def add_landlock(rules: list[str]) -> None:
    folders = values(rules, "only")
    handled = struct.pack("QQQ", READ_AND_LIST * bool(folders),
                          BIND_AND_CONNECT * ("no-tcp" in rules),
                          SOCKETS_AND_SIGNALS * ("scoped" in rules))
    if not any(handled):
        return
    ruleset = libc.syscall(CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0)
    for folder in folders:
        beneath = struct.pack("=Qi", READ_AND_LIST, os.open(folder, os.O_PATH))
        libc.syscall(ADD_RULE, ruleset, 1, beneath, 0)
    if libc.syscall(RESTRICT_SELF, ruleset, 0) != 0:
        sys.exit("fence.py: this kernel's Landlock is missing or too old")


def add_filter(rules: list[str], seccomp: ctypes.CDLL) -> None:
    seccomp.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
    action = ERRNO | 1
    for key, _, value in (rule.partition("=") for rule in rules):
        if key in ("errno", "kill", "trap"):
            action = {"errno": ERRNO | int(value or 0), "kill": KILL, "trap": TRAP}[key]
        elif key == "refuse":
            name, *conditions = value.split(":")
            tests = [struct.pack("IIQQ", int(argument), EQUAL, int(wanted), 0)
                     for argument, wanted in (each.split("=") for each in conditions)]
            call = seccomp.seccomp_syscall_resolve_name(name.encode())
            if seccomp.seccomp_rule_add_array(context, action, call, len(tests), b"".join(tests)):
                sys.exit(f"fence.py: cannot refuse {value}")
    if values(rules, "refuse") and seccomp.seccomp_load(context) != 0:
        sys.exit("fence.py: cannot load the filter")


def main(rules: list[str], command: list[str]) -> None:
    seccomp = ctypes.CDLL("libseccomp.so.2")
    libc.prctl(NO_NEW_PRIVS, 1, 0, 0, 0)
    add_landlock(rules)
    add_filter(rules, seccomp)
    os.execvp(command[0], command)


if __name__ == "__main__":
    end = sys.argv.index("--")
    main(sys.argv[1:end], sys.argv[end + 1:])
