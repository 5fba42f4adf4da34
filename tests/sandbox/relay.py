"""A TCP relay in front of a daemon, which can lose part of a conversation."""

import contextlib
import re
import socket
import threading
from dataclasses import dataclass
from typing import BinaryIO

from .listener import Listener
from .ports import reserve_port

# HTCondor's command numbers, which the first packet of a connection carries in the clear.
UPDATE_MASTER_AD = 2
INVALIDATE_MASTER_ADS = 15
QUERY_ANY_ADS = 48
QUERY_JOB_ADS = 516
QUERY_JOB_ADS_WITH_AUTH = 519


@dataclass(frozen=True)
class Loss:
    """Of connections for these commands, only so many packets get through in each direction.

    The client's further packets vanish unnoticed; a reply that is over its limit ends the connection.
    """

    commands: tuple[int, ...]
    to_daemon: int | None = None
    to_client: int | None = None


def _read_packet(stream: BinaryIO) -> bytes:
    """A packet is a flag byte, four bytes of length, and the body. Returns nothing at the end."""
    header = stream.read(5)
    return header + stream.read(int.from_bytes(header[1:])) if len(header) == 5 else b""


class Relay(Listener):
    def __init__(self, daemon_port: int) -> None:
        self.daemon_port = daemon_port
        self.port = reserve_port()
        self.address = f"127.0.0.1:{self.port}"
        self.loss: Loss | None = None
        self.packets_lost = 0
        self.bytes_to_daemon = 0
        self.bytes_to_client = 0
        super().__init__(socket.create_server(("127.0.0.1", self.port)), self._serve)

    def _serve(self, client: socket.socket) -> None:
        with (contextlib.suppress(OSError), client, client.makefile("rb") as requests,
              socket.create_connection(("127.0.0.1", self.daemon_port)) as daemon):
            for end in (client, daemon):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            packet = _read_packet(requests)
            command = re.search(rb"\0Command = (\d+)\0", packet)
            loss = self.loss
            if not (loss and command and int(command[1]) in loss.commands):
                loss = Loss(())
            threading.Thread(target=self._pass_replies, args=[daemon, client, loss.to_client], daemon=True).start()
            passed = 0
            while packet:
                if passed == loss.to_daemon:
                    self.packets_lost += 1
                else:
                    daemon.sendall(packet)
                    self.bytes_to_daemon += len(packet)
                    passed += 1
                packet = _read_packet(requests)
            daemon.shutdown(socket.SHUT_RDWR)

    def _pass_replies(self, daemon: socket.socket, client: socket.socket, limit: int | None) -> None:
        with contextlib.suppress(OSError), daemon.makefile("rb") as replies:
            passed = 0
            while packet := _read_packet(replies):
                if passed == limit:
                    self.packets_lost += 1
                    break
                client.sendall(packet)
                self.bytes_to_client += len(packet)
                passed += 1
            client.shutdown(socket.SHUT_RDWR)
