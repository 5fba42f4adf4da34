"""An HA set of pool collectors is one source, which fails only when no member gives a proven answer."""

import time

import pytest
from arranging import add_slots, wrap_tool
from observing import assert_keeps_removing, await_failure, await_removal, await_revocation, await_steady_removal

pytestmark = pytest.mark.lab(collectors=2)


def assert_served_by_the_other_member(lab):
    add_slots(lab, lab.factory.entry, 3)
    lab.service.wait_for("the other member's answer", lambda status: status.entry().get("slots") == 3)
    assert_keeps_removing(lab.factory)
    assert lab.service.status().failing == []


@pytest.mark.parametrize("member", [0, 1])
def test_dead_member_is_no_failure(lab, service, factory, member):
    service.start()
    await_steady_removal(service, factory)
    lab.pool.collectors.pop(member).kill()
    assert_served_by_the_other_member(lab)


@pytest.mark.parametrize("member", [0, 1])
def test_frozen_member_is_no_failure(lab, service, factory, member):
    lab.pool.collectors.pop(member).freeze()
    service.start()
    await_steady_removal(service, factory)
    assert_served_by_the_other_member(lab)


def test_member_that_freezes_in_mid_read_leaves_time_for_the_other(lab, service, factory):
    first = lab.pool.collectors.pop(0)
    service.configure(safety={"query_timeout": "24s"})
    freeze = wrap_tool(service, "condor_status", f"""
        [[ $_CONDOR_COLLECTOR_HOST == {first.address} && $* == *Machine* ]] && kill -STOP {first.pid}
        exec condor_status "$@\"""")
    service.start()
    await_steady_removal(service, factory)
    freeze.inject()
    first.frozen = True
    logged = len(service.log())
    assert_served_by_the_other_member(lab)
    assert "is failing" not in service.log()[logged:]


def test_set_fails_with_its_last_member_and_recovers_with_any(lab, service, factory):
    service.start()
    await_removal(factory)
    for collector in lab.pool.collectors:
        collector.kill()
    await_revocation(factory)
    await_failure(service, "pool", "connectivity")
    lab.pool.collectors[1].start()
    await_removal(factory)


def test_warm_member_is_preferred_to_a_young_one(lab, service, factory):
    young = lab.pool.collector
    service.configure(safety={"collector_warmup": "12s"})
    lab.pool.collectors.remove(young)
    young.kill()
    service.start()
    await_removal(factory)
    add_slots(lab, factory.entry, 3)
    service.stop()

    young.start()
    service.start()  # afresh, so that it tries the first member first
    await_removal(factory)
    assert service.status().entry()["slots"] == 3


@pytest.mark.parametrize("own_ad", ["stored", "not_yet_stored"])
def test_warm_members_ad_does_not_vouch_for_a_young_member(lab, service, own_ad):
    young, warm = lab.pool.collectors
    warm.kill()
    if own_ad == "not_yet_stored":  # as in a collector's first second
        young.invalidate("INVALIDATE_COLLECTOR_ADS", "Collector")
    # An ad that was held for over 3 s shows that the first second is past. This one stays new, however slow we are.
    young.advertise("UPDATE_COLLECTOR_AD", [{
        "MyType": "Collector", "Name": "cm2@localhost", "MyAddress": f"<{warm.address}>",
        "LastHeardFrom": int(time.time()) + 600,
        "StatsLastUpdateTime": int(time.time()), "StatsLifetime": 86400}])
    service.configure(safety={"collector_warmup": "1h"})
    service.start()
    status = service.wait_for("the pool's answer", lambda status: any(
        source["kind"] == "pool" and source["state"] != "waiting" for source in status.sources))
    assert status.failure("pool"), "a collector that started a moment ago was believed"
