"""The built-in server inside the running service."""

import resource
import socket
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from sandbox.standin.stage import download
from sandbox.waiting import PATIENCE, wait_for


def test_cycles_go_on_while_a_thousand_slow_pilots_are_connected(service):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with open(service.folder / "big.bin", "wb") as big:
        big.truncate(16 << 20)
    service.configure(files=[{"path": "big.bin", "const": False}])
    service.start()
    service.wait_for("every source to answer", lambda status: status.cycle > 0 and not status.failing)
    url = urlsplit(service.config["stage"]["url"])

    with ExitStack() as stack:
        pilots = [stack.enter_context(socket.create_connection((url.hostname, url.port), PATIENCE))
                  for _ in range(1000)]
        for pilot in pilots:
            pilot.sendall(f"GET {url.path}/big.bin HTTP/1.1\r\nHost: {url.netloc}\r\n\r\n".encode())
        assert {pilot.recv(15) for pilot in pilots} == {b"HTTP/1.1 200 OK"}

        assert [status.failing for status in service.watch(cycles=2) if status.failing] == []
        assert download(f"{url.geturl()}/nodes.blacklist").startswith(b"#")

    descriptors = Path(f"/proc/{service.pid}/fd")
    wait_for("the pilots' descriptors to be closed", lambda: len(list(descriptors.iterdir())) < 200)
