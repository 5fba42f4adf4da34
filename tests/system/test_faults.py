"""R1, R2, R4, R5 and R7: with a removal standing, each fault takes it away until the fault is over."""

import time

import pytest
from arranging import add_slots
from observing import (assert_fault_suspends_removal, assert_removal_waits, assert_stays_revoked, await_failure,
                       await_removal, await_revocation, find_request)

from sandbox.faults import Fault, frozen, killed, pool_token_faults, wrong_factory_token
from sandbox.removal import is_revoked, lease_end, removal

SHORT_TIMEOUT = {"query_timeout": "6s"}


@pytest.mark.parametrize("fault, failure", [
    ("wrong token", "authentication"),
    ("expired token", "authentication"),
    ("missing token", "authentication"),
    ("denied identity", "authorisation"),
])
def test_bad_pool_token(lab, service, fault, failure):
    service.start()
    status = assert_fault_suspends_removal(lab, pool_token_faults(lab)[fault], "pool", failure)
    reason = next(reason for reason in status.reasons if reason["rule"] == "R1")
    assert reason["source"] and reason["detail"] and reason["remedy"]
    assert f"pool {lab.pool.collector.address} is failing ({failure})" in service.log()


@pytest.mark.lab(schedds=2)
def test_identity_denied_by_one_schedd(lab, service, schedd):
    service.start()
    fault = Fault("denial", schedd.name, lambda: schedd.restart(DENY_READ="frontend@lab"),
                  lambda: schedd.restart(DENY_READ=""))
    assert_fault_suspends_removal(lab, fault, "schedd", "authorisation", schedd.name)


@pytest.mark.lab(schedds=2)
@pytest.mark.parametrize("outage, failure", [(killed, "connectivity"), (frozen, "timeout")])
def test_one_schedd_of_two_is_away(lab, service, schedd, outage, failure):
    service.configure(safety=SHORT_TIMEOUT)
    service.start()
    status = assert_fault_suspends_removal(lab, outage(schedd.name, schedd), "schedd", failure, schedd.name)
    assert any(reason["rule"] == "R1" and schedd.name in reason["source"] for reason in status.reasons)


@pytest.mark.parametrize("outage, failure", [(killed, "connectivity"), (frozen, "timeout")])
def test_pool_collector_is_away(lab, service, outage, failure):
    service.configure(safety=SHORT_TIMEOUT)
    service.start()
    assert_fault_suspends_removal(lab, outage("collector", lab.pool.collector), "pool", failure)


def test_s2_restarted_collector_is_not_believed_until_warm(lab, service, factory):
    warmup = 12
    service.configure(safety={"collector_warmup": f"{warmup}s"})
    service.start()
    await_removal(factory)
    add_slots(lab, factory.entry, 3)
    service.wait_for("the slots to be seen", lambda status: status.entry().get("slots") == 3)

    restarted = time.time()
    lab.pool.collector.restart()
    assert lab.pool.slots() == [], "the young collector answers, and knows nothing"
    assert "R7" in await_failure(service, "pool", "young_collector").rules()
    await_revocation(factory)
    assert_removal_waits(factory, until=restarted + warmup - 1)  # a start time is in whole seconds


@pytest.mark.lab(factories=2)
@pytest.mark.parametrize("outage, failure", [(killed, "connectivity"), (frozen, "timeout")])
def test_one_factory_collector_of_two_is_away(lab, service, outage, failure):
    other = lab.factories[1]
    service.configure(safety=SHORT_TIMEOUT)
    service.start()
    await_removal(other)
    assert_fault_suspends_removal(lab, outage("factory", other.collector), "factory", failure, other.collector.address)
    await_removal(other)


@pytest.mark.lab(factories=2)
def test_wrong_token_for_one_factory_of_two(lab, service):
    other = lab.factories[1]
    service.start()
    assert_fault_suspends_removal(lab, wrong_factory_token(lab, other), "factory", "authentication",
                                  other.collector.address)


def test_removal_lapses_inside_the_factory_after_sigkill(service, factory):
    service.configure(safety={**SHORT_TIMEOUT, "lease": "14s"})
    service.start()
    await_removal(factory)
    service.kill()
    killed_at = time.time()

    lapsed = await_removal(factory, "NO")
    assert lease_end(lapsed) <= killed_at + 14 + 1
    assert removal(find_request(factory)) == "NO"

    service.start()
    assert lease_end(await_removal(factory)) > lease_end(lapsed)


def test_restart_after_sigkill_revokes_before_the_pool_has_answered(lab, service, factory):
    service.start()
    await_removal(factory)
    service.kill()
    assert removal(find_request(factory)) == "IDLE"

    lab.pool.collector.freeze()
    service.configure(safety={"query_timeout": "10m"})  # so no failure is reported either
    service.start()
    await_revocation(factory)
    for _ in service.watch():
        assert is_revoked(find_request(factory))

    lab.pool.collector.thaw()
    await_removal(factory)


@pytest.mark.lab(schedds=2)
def test_trust_is_earned_afresh_after_a_start_and_after_a_failure(service, factory, schedd):
    settle = 6
    service.configure(safety={"settle": f"{settle}s"})
    started = time.time()
    service.start()
    assert_removal_waits(factory, until=started + settle)

    schedd.kill()
    await_revocation(factory)
    repaired = time.time()
    schedd.start()
    assert_removal_waits(factory, until=repaired + settle)


def test_nothing_is_removed_while_settling(service, factory):
    service.configure(safety={"settle": "1h"})
    service.start()
    status = service.wait_for("every source to answer, and a publish to be read back",
                              lambda status: status.entry().get("proposed") == "IDLE" and "R1" not in status.rules())
    assert "R4" in status.rules()
    assert_stays_revoked(factory)
