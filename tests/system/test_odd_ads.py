"""One odd ad is skipped with a warning. It never stops a cycle, and never reads as no demand."""

import pytest
from arranging import add_slots, change_entry
from observing import await_idle_jobs, await_request, await_revocation, republished

from sandbox.ads import Expression
from sandbox.service import Status
from sandbox.standin.entry import Entry
from sandbox.waiting import wait_for

NOT_UTF8 = b"caf\xe9\xff".decode(errors="surrogateescape")
A_LIST = Expression("{1, 2}")


def assert_business_goes_on(service, factory, idle_jobs):
    await_idle_jobs(factory, idle_jobs)
    for request in republished(factory, 2):
        assert request["GlideinMonitorIdle"] == idle_jobs and request["ReqIdleGlideins"] > 0
    assert Status(service.command("status", "--json").stdout).failing == []


def await_warning(service, subject):
    service.wait_for(f"a warning about {subject}", lambda status: any(subject in line for line in status.warnings))
    wait_for("the same in the log", lambda: subject in service.log())


@pytest.mark.parametrize("attribute, value", [
    ("RequestCpus", "{1, 2}"),
    ("RequestCpus", '"many"'),
    ("DESIRED_Sites", f'"SiteA,{NOT_UTF8}"'),
], ids=["list_for_a_number", "text_for_a_number", "not_utf8"])
def test_odd_job(service, factory, schedd, attribute, value):
    schedd.submit(7)
    schedd.run("condor_qedit", "1.3", attribute, value)
    service.start()
    await_warning(service, schedd.name)
    assert_business_goes_on(service, factory, 6)
    await_revocation(factory)


@pytest.mark.parametrize("oddity", [{"Cpus": A_LIST}, {"State": None}, {"State": NOT_UTF8}],
                         ids=["list_for_a_number", "missing_attribute", "not_utf8"])
def test_odd_slot(lab, service, factory, schedd, oddity):
    schedd.submit(9)
    service.start()
    add_slots(lab, factory.entry, 2)
    add_slots(lab, factory.entry, 1, prefix="odd", **oddity)
    await_warning(service, "slot1@odd0")
    service.wait_for("the two sound slots", lambda status: status.entry().get("slots") == 2)
    assert_business_goes_on(service, factory, 9)


def test_newline_in_a_slots_value_forges_no_second_slot(lab, service, factory):
    service.start()
    forged = Expression('strcat("x", formatTime(0, "%n%n"), "Name = 1")')
    add_slots(lab, factory.entry, 1, prefix="odd", GLIDEIN_Schedd=forged)
    add_slots(lab, factory.entry, 2)
    status = service.wait_for("the slots to be seen", lambda status: status.entry().get("slots") == 3)
    assert status.failing == []


@pytest.mark.parametrize("name, attributes", [
    ('Odd"one', {}),
    ("Odd one", {}),
    ("Odd", {"GLIDEIN_Site": NOT_UTF8}),
], ids=["quote_in_name", "blank_in_name", "not_utf8"])
def test_odd_entry(service, factory, schedd, name, attributes):
    schedd.submit(9, DESIRED_Sites="SiteA")
    with factory.lock:
        factory.entries.insert(0, Entry(name, attributes))
        factory.cycle()
    service.start()
    await_warning(service, "Odd")
    await_idle_jobs(factory, 9)
    assert_business_goes_on(service, factory, 9)


@pytest.mark.lab(sites=["SiteA", "SiteB"])
def test_entry_with_a_list_for_its_cpus(service, factory, schedd):
    schedd.submit(9, DESIRED_Sites="SiteA")
    change_entry(factory, factory.entries[1], GLIDEIN_CPUS=A_LIST)
    service.start()
    await_request(factory, "a request for pilots", lambda request: request["ReqIdleGlideins"] > 0)
    assert_business_goes_on(service, factory, 9)


def test_dynamic_slots_count_in_full_although_less_is_read_of_them(lab, service, factory):
    service.start()
    dynamic = {"SlotType": "Dynamic", "State": "Claimed", "Activity": "Busy", "Cpus": 3}
    add_slots(lab, factory.entry, 1, SlotType="Partitionable", PartitionableSlot=True, Cpus=0, TotalSlotCpus=10,
              TotalSlots=4)
    add_slots(lab, factory.entry, 2, prefix="busy", **dynamic)
    add_slots(lab, factory.entry, 1, prefix="between", **{**dynamic, "Activity": "Idle"})
    add_slots(lab, factory.entry, 1, prefix="monitor", IS_MONITOR_VM=True, **dynamic)
    add_slots(lab, factory.entry, 1, prefix="computed", **{**dynamic, "SlotType": Expression('strcat("Dyn", "amic")')})
    expected = {"Total": 5, "Running": 3, "RunningCores": 9, "TotalCores": 10, "Idle": 0}
    await_request(factory, f"the counts {expected}", lambda request: expected == {
        name: request.get(f"GlideinMonitorGlideins{name}") for name in expected})
