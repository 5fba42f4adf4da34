"""Loopback ports that stay ours while their daemon is down."""

import random
import socket

# Below the kernel's ephemeral range, so that no outgoing connection takes the port of a killed daemon.
CANDIDATES = range(20000, 32000)

# An abstract socket named after each port keeps other sandboxes off it until this process ends.
_claims: list[socket.socket] = []


def reserve_port() -> int:
    for port in random.SystemRandom().sample(CANDIDATES, 200):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0glidepath-sandbox-{port}")
            for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
                with socket.socket(type=kind) as trial:
                    trial.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port
    raise OSError("no free loopback port")


def release_ports() -> None:
    while _claims:
        _claims.pop().close()


def is_listening(port: int) -> bool:
    with socket.socket() as trial:
        return trial.connect_ex(("127.0.0.1", port)) == 0
