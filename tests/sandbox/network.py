"""Hosts with networks of their own, and the cables that lead out of them."""

import contextlib
import os
import socket
import subprocess
import sys
import threading

from .listener import Listener

# Runs in the new network, and makes a socket there for each byte that it is sent.
KEEPER = """
import socket, subprocess
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
line = socket.socket(fileno=0)
while line.recv(1):
    with socket.socket() as made:
        socket.send_fds(line, [b"."], [made.fileno()])
"""


class Host:
    """A network namespace with only loopback. It reaches nothing but what a `Cable` brings into it."""

    def __init__(self) -> None:
        unprivileged = os.geteuid() != 0
        self._line, other_end = socket.socketpair()
        self._one_question = threading.Lock()
        with other_end:
            self._keeper = subprocess.Popen(
                ["unshare", "--net", *["--map-root-user"] * unprivileged, sys.executable, "-c", KEEPER],
                stdin=other_end.fileno())
        self.new_socket().close()  # Now the namespace is there.
        self.enter = ["nsenter", f"--target={self._keeper.pid}", "--net",
                      *["--user", "--preserve-credentials"] * unprivileged]

    def new_socket(self) -> socket.socket:
        with self._one_question:
            self._line.sendall(b".")
            return socket.socket(fileno=socket.recv_fds(self._line, 1, 1)[1][0])

    def close(self) -> None:
        self._line.close()
        self._keeper.wait()


class Cable(Listener):
    """Lets a host reach one address of the sandbox, or of another host. While it is cut, every byte vanishes."""

    def __init__(self, host: Host, address: str, on: Host | None = None) -> None:
        ip, port = address.split(":")
        self.is_cut = False
        self._address = ip, int(port)
        self._far_socket = on.new_socket if on else socket.socket
        listening = host.new_socket()
        listening.bind(self._address)
        listening.listen()
        super().__init__(listening, self._serve)

    def _serve(self, near: socket.socket) -> None:
        with contextlib.suppress(OSError), near, self._far_socket() as far:
            if self.is_cut:
                return self._carry(near, None)
            far.connect(self._address)
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = threading.Thread(target=self._carry, args=[far, near], daemon=True)
            replies.start()
            self._carry(near, far)
            replies.join()

    def _carry(self, source: socket.socket, target: socket.socket | None) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if target and not self.is_cut:
                    target.sendall(data)
            if target:
                target.shutdown(socket.SHUT_WR)
