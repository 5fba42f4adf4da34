"""R6: ALL kills busy pilots, so it goes out only when asked for and provably harmless."""

import pytest
from arranging import BUSY, add_running_pilots, add_slots, configure_group
from observing import assert_keeps_removing, await_removal, await_steady_removal, republished

from sandbox.removal import removal


def assert_all_is_held_back(service, factory):
    service.wait_for("R6 to hold ALL back", lambda status: status.entry().get("proposed") == "ALL"
                     and "R6" in status.rules())
    await_steady_removal(service, factory, "IDLE")
    assert_keeps_removing(factory, "IDLE")


@pytest.fixture
def removing_all(service, factory):
    # The margin keeps the Factory from taking the test's pilots before Glidepath has seen them.
    configure_group(service, removal={"type": "all", "margin": 10})
    service.start()
    await_removal(factory, "ALL")


def test_automatic_all_goes_out_as_idle_with_the_margin(service, factory):
    configure_group(service, removal={"margin": 4})
    service.start()
    await_removal(factory)
    assert_all_is_held_back(service, factory)
    for request in republished(factory, 1):
        assert (removal(request), request["ReqRemoveExcessMargin"]) == ("IDLE", 4)


def test_busy_slot_lowers_all(lab, service, factory, removing_all):
    add_slots(lab, factory.entry, 1, **BUSY)
    assert_all_is_held_back(service, factory)
    add_slots(lab, factory.entry, 1)
    await_removal(factory, "ALL")


def test_running_pilot_without_a_slot_lowers_all(lab, service, factory, removing_all):
    add_slots(lab, factory.entry, 1)
    add_running_pilots(factory, factory.entry, 2)
    assert_all_is_held_back(service, factory)
    add_slots(lab, factory.entry, 2)
    await_removal(factory, "ALL")


def test_pilot_of_several_nodes_counts_once(lab, service, factory, removing_all):
    add_slots(lab, factory.entry, 4, "first", GLIDEIN_ClusterId=1, GLIDEIN_ProcId=0)
    add_running_pilots(factory, factory.entry, 2)
    assert_all_is_held_back(service, factory)
    add_slots(lab, factory.entry, 1, "second", GLIDEIN_ClusterId=1, GLIDEIN_ProcId=1)
    await_removal(factory, "ALL")


def test_unknown_pilot_count_lowers_all(service, factory):
    factory.reports_pilots = False
    configure_group(service, removal={"type": "all"})
    service.start()
    assert_all_is_held_back(service, factory)
    factory.reports_pilots = True
    await_removal(factory, "ALL")


@pytest.mark.lab(schedds=2)
def test_ignored_schedd_lowers_all(service, factory, schedd, removing_all):
    assert service.command("ignore", schedd.name, "--for", "1h").returncode == 0
    assert_all_is_held_back(service, factory)
