"""R10: doubt about one entry spares that entry, and no other."""

import pytest
from arranging import add_running_pilots, add_slots, change_entry, configure_group
from observing import (assert_keeps_removing, assert_stays_revoked, await_idle_jobs, await_removal, await_revocation,
                       await_steady_removal, find_request)

from sandbox.ads import Expression
from sandbox.removal import removal

pytestmark = pytest.mark.lab(sites=["SiteA", "SiteB"])


def assert_only_site_a_is_spared(service, factory):
    status = service.wait_for("R10 to spare SiteA", lambda status: "R10" in status.rules("SiteA") and status.gate_open)
    assert "R10" not in status.rules("SiteB")
    await_revocation(factory)
    await_steady_removal(service, factory, site="SiteB")
    assert_stays_revoked(factory)
    assert removal(find_request(factory, "SiteB")) == "IDLE"


def test_five_running_pilots_and_no_slot(lab, service, factory):
    service.start()
    await_steady_removal(service, factory)
    add_running_pilots(factory, factory.entry, 4)
    assert_keeps_removing(factory)
    add_running_pilots(factory, factory.entry, 1)
    assert_only_site_a_is_spared(service, factory)
    add_slots(lab, factory.entry, 1)
    await_removal(factory)


def test_missing_pilot_counts_are_no_doubt(service, factory):
    factory.reports_pilots = False
    service.start()
    await_steady_removal(service, factory)
    assert_keeps_removing(factory)
    assert factory.collector.query("glidefactoryclient") == []


def test_jobs_waiting_on_a_curbed_schedd(lab, service, factory):
    curbed = lab.pool.add_schedd(CURB_MATCHMAKING="true")
    curbed.start()
    service.configure(pool={"schedds": "all"})
    lab.pool.wait_until_listed()
    service.start()
    await_removal(factory)
    curbed.submit(3, DESIRED_Sites="SiteA")
    assert_only_site_a_is_spared(service, factory)
    curbed.remove_jobs()
    await_removal(factory)


def test_malformed_slot_of_one_entry(lab, service, factory):
    service.start()
    await_removal(factory)
    add_slots(lab, factory.entry, 1, Cpus=Expression("{1, 2}"))
    assert_only_site_a_is_spared(service, factory)
    lab.pool.remove_slots()
    await_removal(factory)


def test_malformed_job_that_can_only_be_for_one_entry(service, factory, schedd):
    service.start()
    await_removal(factory)
    schedd.submit(1, "request_cpus = {1, 2}", DESIRED_Sites="SiteA")
    assert_only_site_a_is_spared(service, factory)
    schedd.remove_jobs()
    await_removal(factory)


def test_match_that_turns_to_error_but_not_to_undefined(service, factory, schedd):
    configure_group(service, match="job.RequestMemory <= entry.GLIDEIN_MaxMemMBs")
    change_entry(factory, factory.entry, GLIDEIN_MaxMemMBs=2000)
    schedd.submit(3)
    service.start()
    await_idle_jobs(factory, 3)
    await_removal(factory)

    change_entry(factory, factory.entry, GLIDEIN_MaxMemMBs="2000")
    assert_only_site_a_is_spared(service, factory)

    change_entry(factory, factory.entry, GLIDEIN_MaxMemMBs=None)
    assert await_removal(factory)["GlideinMonitorIdle"] == 0
