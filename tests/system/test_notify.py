"""What the service tells systemd. A socket stands in for systemd here; `./dev test deploy` boots the real one."""

import contextlib
import os
import signal
import socket
import subprocess
import time

import pytest

from sandbox.faults import pool_token_faults
from sandbox.waiting import PATIENCE, wait_for


class FakeSystemd:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(path))

    def next(self, timeout=PATIENCE):
        self.socket.settimeout(timeout)
        with contextlib.suppress(TimeoutError):
            return dict(line.split("=", 1) for line in self.socket.recv(4096).decode().splitlines())

    def expect(self, key, status=""):
        def probe():
            message = self.next() or {}
            return key in message and status in message.get("STATUS", "") and message

        return wait_for(f"{key} with the status {status!r}", probe, poll=0)


@pytest.fixture
def systemd(service):
    fake = FakeSystemd(service.folder / "notify")
    service.environment.update(NOTIFY_SOCKET=fake.socket.getsockname(), WATCHDOG_USEC="1000000")
    with fake.socket:
        yield fake


def test_start_failure_reloads_and_stop(lab, service, systemd):
    service.start()
    assert "READY" in systemd.next()
    systemd.expect("WATCHDOG", "Gate open")

    pool_token_faults(lab)["wrong token"].inject()
    for _ in range(8):
        systemd.expect("WATCHDOG", "Gate closed: R1")

    for interval, fails in (("soon", True), ("2s", False)):
        before = time.monotonic_ns() // 1000
        service.reload(interval=interval)
        assert before <= int(systemd.expect("RELOADING")["MONOTONIC_USEC"]) <= time.monotonic_ns() // 1000
        assert ("RELOAD FAILED" in systemd.expect("READY")["STATUS"]) == fails

    service.signal(signal.SIGTERM)
    systemd.expect("STOPPING")
    wait_for("the service to end", lambda: os.waitid(os.P_PID, service.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))
    service.kill()


def test_a_stuck_supervisor_starves_the_watchdog(lab, service, systemd):
    """It gets stuck writing to a log that nobody reads."""
    os.mkfifo(fifo := service.folder / "pipe")
    ours = os.open(fifo, os.O_RDWR | os.O_NONBLOCK)
    with open(fifo, "wb") as log, subprocess.Popen(service.arguments("run"), env=service.environment,
                                                   stderr=log) as process:
        try:
            systemd.expect("WATCHDOG", "Gate open")
            with contextlib.suppress(BlockingIOError):
                while True:
                    os.write(ours, b"\n")
            pool_token_faults(lab)["wrong token"].inject()
            wait_for("the watchdog to go unfed", lambda: systemd.next(timeout=2) is None, poll=0)
            os.read(ours, 1 << 20)
            systemd.expect("WATCHDOG", "Gate closed")
        finally:
            process.kill()
            os.close(ours)
