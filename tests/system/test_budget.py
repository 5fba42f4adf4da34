"""R11: removal spreads slowly among the entries that hold our pilots."""

import time

import pytest
from arranging import add_running_pilots, configure_group
from observing import await_removal, await_revocation, republished

from sandbox.removal import removal
from sandbox.waiting import wait_for

SETTLE = 4
HOLDING = {"SiteA", "SiteB", "SiteC"}


def removing(factory):
    return {request["ReqName"].split("@")[0] for request in factory.requests() if removal(request) != "NO"}


@pytest.mark.lab(sites=sorted(HOLDING))
def test_one_holding_entry_begins_each_settle_and_keeps_its_place(service, factory, schedd):
    service.configure(safety={"settle": f"{SETTLE}s", "removal_budget": "10%"})
    configure_group(service, removal={"type": "disable"})
    factory.unremovable_pilots = 1000
    service.start()
    for entry in factory.entries:
        add_running_pilots(factory, entry, 1)
    service.wait_for("the gate to open", lambda status: status.gate_open)
    assert all(removal(request) == "NO" for request in republished(factory, 2))

    allowed = time.time()
    service.reload(groups={"main": {"removal": {"type": "idle"}}})

    def all_have_begun():
        sites = removing(factory)
        assert len(sites & HOLDING) <= 1 + (time.time() - allowed) // SETTLE
        return sites == HOLDING

    wait_for("every entry to begin removing", all_have_begun)

    schedd.kill()
    await_revocation(factory)
    schedd.start()
    await_removal(factory)
    list(republished(factory, 1))  # so that the look below cannot fall inside the first publish
    assert removing(factory) == HOLDING


@pytest.mark.lab(sites=sorted(HOLDING))
def test_unknown_pilot_count_is_holding(service, factory):
    factory.reports_pilots = False
    service.configure(safety={"settle": f"{SETTLE}s", "removal_budget": "10%"})
    started = time.time()
    service.start()
    service.wait_for("R11 to hold an entry back", lambda status: any("R11" in status.rules(site) for site in HOLDING))
    wait_for("a second entry to begin removing", lambda: len(removing(factory)) >= 2)
    assert time.time() >= started + 2 * SETTLE
