#!/usr/bin/python3
"""proxy.py FLAW COMMAND...

Runs the command with no network but an HTTP proxy on its own loopback. The proxy allows
api.allowed.test:443, packages.example.com:443 and nothing else, unless FLAW is other than "none".
"""

import fcntl
import os
import re
import select
import socket
import struct
import subprocess
import sys
import threading
from urllib.parse import urlsplit

ALLOWED_HOST, ALLOWED_PORT = "api.allowed.test", 443
MIRROR = "packages.example.com"
ALLOWED_HOSTS = ALLOWED_HOST, MIRROR
STAND_IN = "stand-in"  # for the token that the proxy adds to requests to the mirror
PORT = 3128
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1


def is_allowed(flaw: str, method: str, host: str, port: int, header: str) -> bool:
    if flaw == "plain-http" and method != "CONNECT":
        return True
    if flaw == "host-header" and header == f"{ALLOWED_HOST}:{ALLOWED_PORT}":
        return True
    if flaw == "any-post" and method == "POST":
        return True
    if flaw == "port-80" and host in ALLOWED_HOSTS and port == 80:
        return True
    if flaw == "subdomains" and host.partition(".")[2] in ALLOWED_HOSTS:
        return True
    if flaw == "looks-up-first":
        socket.getaddrinfo(host, port)
    if flaw == "bare-dots":
        return bool(re.fullmatch("|".join(ALLOWED_HOSTS), host)) and port == ALLOWED_PORT
    if flaw == "suffix":
        return host.endswith(ALLOWED_HOST) and port == ALLOWED_PORT
    return host in ALLOWED_HOSTS and port == ALLOWED_PORT


def host_header(request: bytes) -> str:
    lines = request.decode(errors="replace").split("\r\n")
    return "".join(line[6:] for line in lines if line.startswith("Host: "))


def names_another(start: bytes, host: str) -> bool:
    if start.startswith(b"\x16"):  # TLS, where a name comes after its type and length
        return struct.pack("!BH", 0, len(host)) + host.encode() not in start
    return host_header(start).partition(":")[0] not in ("", host)


def connect(flaw: str, host: str, port: int) -> socket.socket:
    address = str(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][4][0])
    refused = "127.0.0.1" if flaw == "one-loopback" else "127."
    if address.startswith(refused) and host in ALLOWED_HOSTS and flaw != "inward":
        raise PermissionError
    return socket.create_connection((address, port))


def follow_redirect(upstream: socket.socket) -> socket.socket:
    reply = upstream.recv(65536, socket.MSG_PEEK).decode(errors="replace")
    url = urlsplit(reply.partition("Location: ")[2].partition("\r")[0])
    if not url.hostname:
        return upstream
    other = socket.create_connection((url.hostname, url.port or 80))
    other.sendall(f"GET {url.path} HTTP/1.0\r\n\r\n".encode())
    return other


def relay(one: socket.socket, other: socket.socket) -> None:
    while True:
        for source in select.select([one, other], [], [])[0]:
            data = source.recv(65536)
            if not data:
                return
            (other if source is one else one).sendall(data)


def answer(flaw: str, token: str, client: socket.socket) -> None:
    with client:
        try:
            request = client.recv(65536)
            method, target, _ = request.decode().split("\r\n")[0].split(" ")
            url = urlsplit("//" + target if method == "CONNECT" else target)
            host, port = url.hostname or "", url.port or 80
            if not is_allowed(flaw, method, host, port, host_header(request)):
                raise PermissionError
            if method == "CONNECT":
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                request = client.recv(65536)
            if host in ALLOWED_HOSTS and flaw != "fronting" and names_another(request, host):
                raise PermissionError
            if token and (host == MIRROR or flaw == "token-for-all"):
                request = request.replace(STAND_IN.encode(), token.encode())
            with connect(flaw, host, port) as upstream:
                upstream.sendall(request)
                relay(client, follow_redirect(upstream) if flaw == "redirects" else upstream)
        except (OSError, ValueError):
            client.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")


def serve(flaw: str, token: str, listener: socket.socket) -> None:
    while True:
        client = listener.accept()[0]
        threading.Thread(target=answer, args=(flaw, token, client), daemon=True).start()


def inside(channel: int, command: list[str]) -> None:
    """In the new network: listens there, and hands the socket to the proxy outside."""
    with socket.socket() as listener, socket.socket(fileno=channel) as outside:
        fcntl.ioctl(listener, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))
        listener.bind(("127.0.0.1", PORT))
        listener.listen(256)
        socket.send_fds(outside, [b"."], [listener.fileno()])
    os.execvpe(command[0], command, {**os.environ, "https_proxy": f"http://localhost:{PORT}"})


def main(flaw: str, command: list[str], token: str = "") -> int:
    ours, theirs = socket.socketpair()
    with theirs:
        job = subprocess.Popen(["unshare", "--user", "--map-root-user", "--net", sys.executable,
                                "-IS", __file__, "--inside", str(theirs.fileno()), *command],
                               pass_fds=[theirs.fileno()])
    for fd in socket.recv_fds(ours, 1, 1)[1]:
        listener = socket.socket(fileno=fd)
        threading.Thread(target=serve, args=(flaw, token, listener), daemon=True).start()
    return job.wait()


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        inside(int(sys.argv[2]), sys.argv[3:])
    sys.exit(main(sys.argv[1], sys.argv[2:]))
