"""R10, R11 and R13: whatever makes a request fall, the queued pilots that waiting jobs could fill stay."""

import pytest
from arranging import configure_group
from observing import await_pilots, republished

from sandbox.lab import PILOT_SCITOKEN
from sandbox.standin.entry import Pilot, State
from sandbox.tokens import scitoken
from sandbox.waiting import wait_for

JOBS = 30


def reasons(status, site="SiteA"):
    return [reason["reason"] for reason in status.entry(site).get("reasons", [])]


def await_reason(service, factory, reason):
    status = service.wait_for(reason, lambda status: status.gate_open and reason in reasons(status))
    list(republished(factory, 3))
    assert factory.entry.removed == []
    return status


@pytest.fixture
def queued(service, factory, schedd):
    """Packing has asked for 23 pilots, and the site has queued them."""
    service.configure(policy="packing")
    configure_group(service, removal=None)
    schedd.submit(JOBS)
    service.start()
    await_pilots(service, idle=23)


def hold_one(lab):
    entry = lab.factory.entry
    with lab.factory.lock:
        entry.clear_held = lambda: None
        entry.pilots.append(Pilot(0, entry.pilots[0].request, State.HELD))


def fail_one(lab):
    entry = lab.factory.entry
    with lab.factory.lock:
        entry.submit(entry.pilots[0].request, 1, State.RUNNING)
    lab.pool.advertise_slots([{**lab.factory.slot_identity(entry, entry.pilots[0].request), "Name": "glidein_1@node",
                               "State": "Drained", "Activity": "Retiring", "Cpus": 1, "GLIDEIN_Failed": True}])
    lab.service.reload(health={"patience": "2s"})


@pytest.mark.parametrize("mishap", [hold_one, fail_one])
def test_a_probe_costs_no_needed_pilot_and_a_true_surplus_still_goes(lab, service, factory, schedd, queued, mishap):
    mishap(lab)
    service.wait_for("a probe", lambda status: status.entry()["request"]["idle"] <= 1)
    await_reason(service, factory, "jobs_waiting")

    schedd.remove_jobs("ProcId >= 7")
    wait_for("the surplus to go", lambda: len(factory.entry.idle) <= 7)
    list(republished(factory, 3))
    assert len(factory.entry.idle) == 7


def test_a_token_that_blinks_costs_no_needed_pilot(service, factory, queued):
    (service.folder / PILOT_SCITOKEN).unlink()
    service.wait_for("an empty plan", lambda status: status.entry()["not_sent"] and "jobs_waiting" in reasons(status))
    service.put_secret(PILOT_SCITOKEN, scitoken())
    service.wait_for("the request", lambda status: status.entry()["request"]["idle"] == 23)
    list(republished(factory, 3))
    assert factory.entry.removed == []


def test_a_misspelt_attribute_costs_no_pilot(service, factory, queued):
    for misspelt, changes in (
            ("JobUniverce", {"jobs": "JobUniverce == 5"}),
            ("DESIRED_Site", {"jobs": "true", "match": "stringListMember(entry.GLIDEIN_Site, job.DESIRED_Site)"})):
        configure_group(service, **changes)
        assert f"none of them has {misspelt}" in " ".join(service.command("check").stdout.split())
        service.reload()
        service.wait_for("a warning", lambda status: misspelt in "".join(status.warnings))
        await_reason(service, factory, "missing_attribute")


@pytest.mark.lab(sites=("SiteA", "SiteB"))
def test_a_turn_for_one_pilot_does_not_cover_a_whole_queue(service, factory):
    factory.unremovable_pilots = 1
    service.start()
    service.wait_for("two turns", lambda status: all(
        status.entry(site).get("request", {}).get("removal") == "IDLE" for site in ("SiteA", "SiteB")))
    service.stop()  # A turn's size outlives a restart.
    factory.unremovable_pilots = 100
    with factory.lock:
        factory.cycle()
    service.configure(safety={"settle": "3s", "removal_budget": "20%"})
    service.start()
    service.wait_for("one to wait", lambda status: "budget" in reasons(status) + reasons(status, "SiteB"))
