"""What a service that was killed leaves behind."""

import signal

from observing import await_removal, find_request

from sandbox.removal import is_revoked
from sandbox.waiting import wait_for


def test_children_die_with_the_service(service, factory):
    service.configure(safety={"query_timeout": "10m"})
    service.start()
    await_removal(factory)
    factory.collector.freeze()
    for _ in service.watch(2):
        pass
    assert service.children(), "a tool waits for the frozen collector"
    service.signal(signal.SIGKILL)
    wait_for("its children to end", lambda: all(child.zombie for child in service.children()))
    service.kill()


def test_start_that_fails_still_revokes(service, factory):
    service.start()
    await_removal(factory)
    service.kill()
    service.configure(stage={"dir": "glidepath.yaml/not-a-folder"})
    assert service.command("run").returncode == 1
    assert is_revoked(find_request(factory))
