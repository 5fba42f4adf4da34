"""An HA set of pool collectors is one source, which fails only when no member gives a proven answer."""

import pytest
from arranging import add_slots
from observing import assert_keeps_removing, await_failure, await_removal, await_revocation

from sandbox.waiting import wait_for

pytestmark = pytest.mark.lab(collectors=2)


@pytest.mark.parametrize("member", [0, 1])
@pytest.mark.parametrize("outage", ["kill", "freeze"])
def test_one_member_away_is_no_failure(lab, service, factory, member, outage):
    service.start()
    await_removal(factory)
    add_slots(lab, factory.entry, 2)
    away = lab.pool.collectors.pop(member)
    getattr(away, outage)()

    add_slots(lab, factory.entry, 3)
    service.wait_for("the other member's answer", lambda status: status.entry().get("slots") == 3)
    assert_keeps_removing(factory)
    assert service.status().failing == []


def test_set_fails_with_its_last_member_and_recovers_with_any(lab, service, factory):
    service.start()
    await_removal(factory)
    for collector in lab.pool.collectors:
        collector.kill()
    await_revocation(factory)
    await_failure(service, "pool", "connectivity")
    lab.pool.collectors[1].start()
    await_removal(factory)


def test_warm_member_is_preferred_and_does_not_vouch_for_a_young_one(lab, service, factory):
    young, warm = lab.pool.collectors
    warm.restart(COLLECTOR_UPDATE_INTERVAL="1")
    service.configure(safety={"collector_warmup": "12s"})
    service.start()
    await_removal(factory)
    add_slots(lab, factory.entry, 3)
    service.wait_for("the slots to be seen", lambda status: status.entry().get("slots") == 3)

    young.restart()
    for status in service.watch():
        assert status.gate_open and status.entry()["slots"] == 3

    young.restart()
    wait_for("the young member to hold both members' ads", lambda: len(young.query("Collector")) == 2)
    warm.kill()
    await_revocation(factory)
    assert service.status().failure("pool")
