"""What the service tells systemd. A socket stands in for systemd here; `./dev test deploy` boots the real one."""

import contextlib
import os
import signal
import socket
import time

import pytest

from sandbox.faults import full_pipe, pool_token_faults
from sandbox.waiting import PATIENCE, wait_for

pytestmark = pytest.mark.threads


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


def test_a_log_that_nobody_reads_does_not_starve_the_watchdog(lab, service, systemd):
    """A supervisor that is really stuck fails the rule that /healthz shares, which the unit tests cover."""
    with full_pipe(service.folder / "pipe") as pipe:
        service.start(log_to=pipe)
        systemd.expect("WATCHDOG", "Gate open")
        pool_token_faults(lab)["wrong token"].inject()
        systemd.expect("WATCHDOG", "Gate closed")
        service.stop()
