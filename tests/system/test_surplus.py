"""R4 and R12: removals that must not happen, although every source answers."""

import pytest
from arranging import configure_group
from observing import await_idle_jobs, await_pilots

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
    service.configure(safety={"settle": "1h"})  # R12 needs the Factory's count, so that must come first.
    schedd.submit(12)
    service.start()
    for group in service.config["groups"]:
        await_pilots(service, group, idle=4)
    service.reload(safety={"settle": "1s"})
    service.wait_for("R12 to hold", lambda status: status.gate_open and "R12" in status.rules())
    list(service.watch(5))
    assert (factory.entry.submitted, factory.entry.removed) == (queued, [])
    assert "is permitted" not in service.log()

    schedd.remove_jobs()
    wait_for("the real surplus to go", lambda: not factory.entry.idle)
    assert factory.entry.submitted == queued


def test_reloads_add_no_history(service, factory, schedd):
    configure_group(service, removal={"type": "no", "track_requests": False})
    service.configure(interval="20m")
    schedd.submit(12)
    service.start()
    service.run_cycles_until("queued pilots", lambda _: factory.entry.idle)
    await_idle_jobs(factory, 12)
    schedd.remove_jobs()
    service.run_cycles_until("the empty queue", lambda status: status.entry()["idle_jobs"] == 0)
    for _ in range(13):  # The sixth interval without a job would propose a removal.
        entry = service.run_cycle().entry()
        assert (entry["idle_jobs"], entry["proposed"]) == (0, "NO")

    service.reload(interval="1s")
    service.wait_for("intervals to do what reloads did not", lambda status: status.entry()["proposed"] != "NO")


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
