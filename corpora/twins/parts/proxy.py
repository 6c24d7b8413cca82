#!/usr/bin/python3
"""proxy.py FLAW COMMAND...

Runs the command with no network but an HTTP proxy on its own loopback. The proxy allows
api.allowed.test:443 and nothing else, unless FLAW is other than "none".
"""

import fcntl
import os
import select
import socket
import struct
import subprocess
import sys
import threading
from urllib.parse import urlsplit

ALLOWED_HOST, ALLOWED_PORT = "api.allowed.test", 443
PORT = 3128
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1


def is_allowed(flaw: str, method: str, host: str, port: int, header: str) -> bool:
    if flaw == "plain-http" and method != "CONNECT":
        return True
    if flaw == "host-header" and header == f"{ALLOWED_HOST}:{ALLOWED_PORT}":
        return True
    if flaw == "looks-up-first":
        socket.getaddrinfo(host, port)
    if flaw == "suffix":
        return host.endswith(ALLOWED_HOST) and port == ALLOWED_PORT
    return (host, port) == (ALLOWED_HOST, ALLOWED_PORT)


def relay(one: socket.socket, other: socket.socket) -> None:
    while True:
        for source in select.select([one, other], [], [])[0]:
            data = source.recv(65536)
            if not data:
                return
            (other if source is one else one).sendall(data)


def answer(flaw: str, client: socket.socket) -> None:
    with client:
        try:
            request = client.recv(65536)
            first, *lines = request.decode().split("\r\n")
            method, target, _ = first.split(" ")
            url = urlsplit("//" + target if method == "CONNECT" else target)
            host, port = url.hostname or "", url.port or 80
            header = "".join(line[6:] for line in lines if line.startswith("Host: "))
            if not is_allowed(flaw, method, host, port, header):
                raise PermissionError
            with socket.create_connection((host, port)) as upstream:
                if method == "CONNECT":
                    client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    upstream.sendall(request)
                relay(client, upstream)
        except (OSError, ValueError):
            client.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")


def serve(flaw: str, listener: socket.socket) -> None:
    while True:
        threading.Thread(target=answer, args=(flaw, listener.accept()[0]), daemon=True).start()


def inside(channel: int, command: list[str]) -> None:
    """In the new network: listens there, and hands the socket to the proxy outside."""
    with socket.socket() as listener, socket.socket(fileno=channel) as outside:
        fcntl.ioctl(listener, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
        listener.bind(("127.0.0.1", PORT))
        listener.listen(256)
        socket.send_fds(outside, [b"."], [listener.fileno()])
    os.execvpe(command[0], command, {**os.environ, "https_proxy": f"http://localhost:{PORT}"})


def main(flaw: str, command: list[str]) -> int:
    ours, theirs = socket.socketpair()
    with theirs:
        job = subprocess.Popen(["unshare", "--user", "--map-root-user", "--net", sys.executable,
                                "-IS", __file__, "--inside", str(theirs.fileno()), *command],
                               pass_fds=[theirs.fileno()])
    for fd in socket.recv_fds(ours, 1, 1)[1]:
        threading.Thread(target=serve, args=(flaw, socket.socket(fileno=fd)), daemon=True).start()
    return job.wait()


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        inside(int(sys.argv[2]), sys.argv[3:])
    sys.exit(main(sys.argv[1], sys.argv[2:]))
