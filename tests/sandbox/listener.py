"""A listening socket that serves each connection in a thread of its own."""

import contextlib
import socket
import threading
from collections.abc import Callable


class Listener:
    def __init__(self, listening: socket.socket, serve: Callable[[socket.socket], None]) -> None:
        self._socket = listening
        threading.Thread(target=self._accept, args=[serve], daemon=True).start()

    def close(self) -> None:
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    def _accept(self, serve: Callable[[socket.socket], None]) -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[self._socket.accept()[0]], daemon=True).start()
