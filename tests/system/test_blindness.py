"""R3: what is asked for when the pool cannot be seen, or only in part."""

import time

import pytest
from arranging import accepted_request, configure_group
from observing import assert_removal_waits, await_idle_jobs, await_removal, await_request, await_revocation, republished

from sandbox.faults import killed, pool_token_faults
from sandbox.lab import PILOT_SCITOKEN
from sandbox.removal import is_revoked
from sandbox.tokens import scitoken
from sandbox.waiting import wait_for


@pytest.mark.parametrize("lost", ["collector", "schedd"])
def test_blind_group_holds_its_maximum_and_renews_credentials(lab, service, factory, schedd, lost):
    schedd.submit(30)
    service.start()
    sighted = await_idle_jobs(factory, 30)
    wait_for("pilots to be queued", lambda: len(factory.entry.idle) == sighted["ReqIdleGlideins"] > 0)

    fault = killed(lost, schedd if lost == "schedd" else lab.pool.collector)
    fault.inject()
    service.wait_for("the group to be blind", lambda status: status.group()["view"] == "blind")
    await_request(factory, "a request for nothing new", lambda request: request["ReqIdleGlideins"] == 0)
    renewed = scitoken()
    service.put_secret(PILOT_SCITOKEN, renewed)
    wait_for("the new SciToken", lambda: accepted_request(factory.entry).secrets["frontend_scitoken"] == renewed)
    for request in republished(factory, 3):
        assert (request["ReqIdleGlideins"], request["ReqMaxGlideins"]) == (0, sighted["ReqMaxGlideins"])
        assert is_revoked(request)
    assert factory.entry.removed == []

    fault.repair()
    await_request(factory, "growth to resume", lambda request: request["ReqIdleGlideins"] > 0)


def test_when_blind_withdraw_takes_the_requests_away(lab, service, factory):
    service.configure(safety={"when_blind": "withdraw"})
    service.start()
    await_request(factory)

    fault = pool_token_faults(lab)["wrong token"]
    fault.inject()
    wait_for("the ads to go", lambda: not factory.collector.query("glideclient|glideclientglobal"))
    for _ in service.watch():
        assert factory.collector.query("glideclient|glideclientglobal") == []

    fault.repair()
    await_request(factory)


@pytest.mark.lab(schedds=2)
def test_s4_partial_view_grows_for_what_it_sees_and_keeps_its_maximum(lab, service, factory):
    seen, lost = lab.pool.schedds
    seen.submit(6)
    lost.submit(30)
    service.start()
    maximum = await_idle_jobs(factory, 36)["ReqMaxGlideins"]

    lost.kill()
    service.wait_for("a partial view", lambda status: status.group()["view"] == "partial")
    await_idle_jobs(factory, 6)
    for request in republished(factory, 2):
        assert request["ReqIdleGlideins"] > 0 and request["ReqMaxGlideins"] == maximum and is_revoked(request)

    seen.submit(60)
    assert await_idle_jobs(factory, 66)["ReqMaxGlideins"] > maximum


def test_group_grows_while_the_collector_is_young_and_removes_nothing(lab, service, factory, schedd):
    schedd.submit(30)
    service.start()
    maximum = await_idle_jobs(factory, 30)["ReqMaxGlideins"]
    service.wait_for("a warm collector", lambda status: status.gate_open)
    factory.unremovable_pilots = 1000
    service.reload(safety={"collector_warmup": "1h"})
    service.wait_for("R7", lambda status: "R7" in status.rules() and status.group()["view"] == "partial")

    schedd.remove_jobs()
    schedd.submit(6)
    await_idle_jobs(factory, 6)
    for request in republished(factory, 2):
        assert request["ReqIdleGlideins"] > 0 and request["ReqMaxGlideins"] == maximum and is_revoked(request)


@pytest.mark.lab(schedds=2)
def test_optional_schedd_blocks_removal_for_a_while_and_is_then_ignored_until_it_answers(lab, service, factory, schedd):
    service.configure(pool={"optional_schedds": f'Name == "{schedd.name}"'}, safety={"forget_schedd_after": "4s"})
    service.start()
    await_removal(factory)
    failed = time.time()
    schedd.kill()
    await_revocation(factory)
    assert_removal_waits(factory, until=failed + 4)
    assert service.status().source(schedd.name)["ignored"]
    schedd.start()
    service.wait_for("it to count again", lambda status: not status.source(schedd.name)["ignored"])


def test_blind_cycles_do_not_count_as_an_empty_queue(service, factory, schedd):
    """With no jobs the sixth cycle proposes WAIT. Here the only sighted cycle without jobs is the last."""
    configure_group(service, removal={"type": "no", "track_requests": False})
    schedd.submit(1)
    service.start()
    await_idle_jobs(factory, 1)
    schedd.kill()
    service.wait_for("the group to be blind", lambda status: status.group()["view"] == "blind")
    assert all(status.entry()["proposed"] == "NO" for status in service.watch(7))
    service.stop()

    schedd.start()
    schedd.remove_jobs()
    service.configure(interval="20m")
    service.start()
    status = service.wait_for("a sighted cycle", lambda status: status.entry() and status.group()["view"] == "full")
    assert (status.entry()["idle_jobs"], status.entry()["proposed"]) == (0, "NO")
