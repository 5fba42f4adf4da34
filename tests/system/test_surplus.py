"""R4 and R12: removals that must not happen, although every source answers."""

import signal
import time

import pytest
from arranging import configure_group
from observing import await_idle_jobs

from sandbox.tokens import scitoken
from sandbox.waiting import wait_for


def add_sibling_group(service):
    service.configure(groups={"other": dict(service.config["groups"]["main"])})


def add_second_token(service):
    service.put_secret("second.scitoken", scitoken())
    (first,) = service.config["credentials"]
    service.configure(credentials=[first, {**first, "file": str(service.folder / "second.scitoken")}])


@pytest.mark.parametrize("share, queued", [(add_sibling_group, 8), (add_second_token, 4)])
def test_requests_that_share_a_class_remove_only_their_own_surplus(service, factory, schedd, share, queued):
    share(service)
    schedd.submit(12)
    service.start()
    service.wait_for("the pilots", lambda status: status.gate_open and "R12" in status.rules()
                     and len(factory.entry.idle) == queued)
    list(service.watch(5))
    assert (factory.entry.submitted, factory.entry.removed) == (queued, [])
    assert "is permitted" not in service.log()

    schedd.remove_jobs()
    wait_for("the real surplus to go", lambda: not factory.entry.idle)
    assert factory.entry.submitted == queued


def test_reloads_add_no_history(service, factory, schedd):
    configure_group(service, removal={"type": "no", "track_requests": False})
    service.configure(interval="10s")
    schedd.submit(12)
    service.start()
    wait_for("queued pilots", lambda: service.signal(signal.SIGHUP) or factory.entry.idle)
    await_idle_jobs(factory, 12)
    schedd.remove_jobs()
    emptied = time.monotonic()
    for _ in range(13):
        service.signal(signal.SIGHUP)
        *_, status = service.watch(1)
        # The sixth interval without a job proposes a removal, and the first may have begun already.
        assert status.entry()["proposed"] == "NO" or time.monotonic() - emptied > 40
    assert status.entry()["idle_jobs"] == 0


def test_entry_that_returns_starts_its_history_afresh(service, factory):
    configure_group(service, removal={"type": "no", "track_requests": False})
    service.start()
    service.wait_for("six idle cycles", lambda status: status.entry().get("proposed", "NO") != "NO")
    entries = service.config["groups"]["main"]["entries"]
    service.reload(groups={"main": {"entries": "false"}})
    # It is also missing from a cycle in which the Factory has not answered yet, and keeps its history then.
    service.wait_for("the entry to go", lambda status: not status.entry() and status.gate_open)
    service.reload(interval="20m", groups={"main": {"entries": entries}})
    assert service.wait_for("the entry to return", lambda status: status.entry()).entry()["proposed"] == "NO"
