"""`schedds: all`, and R8: a schedd that vanishes is a failure until it is forgotten, excluded or ignored."""

import time

import pytest
from arranging import unlist
from observing import (assert_fault_suspends_removal, assert_keeps_removing, assert_removal_waits, assert_stays_revoked,
                       await_failure, await_idle_jobs, await_removal, await_revocation, await_steady_removal)

from sandbox.faults import Fault

pytestmark = pytest.mark.lab(schedds=2)


@pytest.fixture
def discovering(service):
    service.configure(pool={"schedds": "all"})


def test_s6_every_schedd_is_read_and_a_new_one_is_found(lab, service, factory, discovering):
    for count, schedd in enumerate(lab.pool.schedds, 1):
        schedd.submit(count)
    service.start()
    await_idle_jobs(factory, 3)
    newcomer = lab.pool.add_schedd()
    newcomer.start()
    newcomer.submit(4)
    await_idle_jobs(factory, 7)
    assert service.status().source(newcomer.name)["state"] == "ok"


def test_schedd_is_found_in_any_letter_case(lab, service, factory, schedd):
    schedd.submit(3)
    service.configure(pool={"schedds": [schedd.name.upper()]})
    service.start()
    await_idle_jobs(factory, 3)
    await_removal(factory)


def test_vanished_schedd_is_a_failure(lab, service, schedd, discovering):
    service.start()
    fault = Fault("vanishing", schedd.name, lambda: unlist(lab, schedd), schedd.start)
    assert "R8" in assert_fault_suspends_removal(lab, fault, "schedd", "vanished", schedd.name).rules()


def test_s5_collector_that_lists_no_schedd_is_not_an_empty_pool(lab, service, discovering):
    service.start()
    fault = Fault("vanishing", "schedds", lambda: [unlist(lab, schedd) for schedd in lab.pool.schedds],
                  lambda: [schedd.start() for schedd in lab.pool.schedds])
    assert_fault_suspends_removal(lab, fault, "schedd", "vanished")


def test_schedd_that_vanishes_while_we_are_down_is_missed(lab, service, factory, schedd, discovering):
    service.start()
    await_removal(factory)
    service.kill()
    unlist(lab, schedd)
    service.start()
    await_failure(service, "schedd", "vanished", schedd.name)
    await_revocation(factory)
    assert_stays_revoked(factory)
    schedd.start()
    await_removal(factory)


def test_discovered_schedd_is_forgotten_in_time(lab, service, factory, schedd, discovering):
    service.configure(safety={"forget_schedd_after": "8s"})
    service.start()
    await_removal(factory)
    listed = time.time()
    unlist(lab, schedd)
    await_revocation(factory)
    assert_removal_waits(factory, until=listed + 8)
    assert service.status().source(schedd.name) == {}


def test_listed_schedd_is_never_forgotten(lab, service, factory, schedd):
    service.configure(safety={"forget_schedd_after": "1s"})
    service.start()
    await_removal(factory)
    unlist(lab, schedd)
    await_revocation(factory)
    await_failure(service, "schedd", "vanished", schedd.name)
    assert_stays_revoked(factory)


def test_unreadable_schedd_blocks_until_it_is_excluded(lab, service, factory, discovering):
    private = lab.pool.add_schedd(DENY_READ="frontend@lab")
    private.start()
    lab.pool.wait_until_listed()
    service.start()
    await_failure(service, "schedd", "authorisation", private.name)
    assert_stays_revoked(factory)

    check = service.command("check")
    assert check.returncode == 1
    assert any("exclude_schedds" in line and private.name in line for line in check.stdout.splitlines())

    service.reload(pool={"exclude_schedds": f'Name == "{private.name}"'})
    await_removal(factory)
    assert service.status().source(private.name) == {}


def test_ignored_schedd_stops_blocking_also_after_a_restart(lab, service, factory, schedd):
    service.start()
    await_steady_removal(service, factory)
    unlist(lab, schedd)
    await_revocation(factory)

    assert service.command("ignore", schedd.name, "--for", "1h").returncode == 0
    await_removal(factory)
    assert service.status().source(schedd.name)["ignored"]
    assert "ignored" in service.command("status").stdout

    service.stop()
    service.start()
    await_removal(factory)
    assert_keeps_removing(factory)
    assert service.status().source(schedd.name)["ignored"]


def test_ignoring_ends_on_time(service, factory, schedd):
    schedd.kill()
    service.start()
    await_failure(service, "schedd", "connectivity", schedd.name)
    assert service.command("ignore", schedd.name, "--for", "1h").returncode == 0
    await_removal(factory)
    asked = time.time()
    assert service.command("ignore", schedd.name, "--for", "5s").returncode == 0
    service.wait_for("the order to lapse", lambda status: not status.source(schedd.name)["ignored"])
    assert time.time() >= asked + 5 - 1  # an order's end is in whole seconds
    await_revocation(factory)


@pytest.mark.lab(factories=2)
def test_ignored_factory_stops_blocking(lab, service, factory):
    dead = lab.factories[1].collector
    service.start()
    await_removal(factory)
    dead.kill()
    await_revocation(factory)
    assert service.command("ignore", dead.address, "--for", "1h").returncode == 0
    await_removal(factory)


def test_ignore_refuses_an_unknown_source_or_no_end(service, schedd):
    service.start()
    unknown = service.command("ignore", "s9@elsewhere", "--for", "1h")
    assert unknown.returncode in (1, 2) and "s9@elsewhere" in unknown.stderr
    assert service.command("ignore", schedd.name).returncode == 2
    assert service.command("ignore", schedd.name, "--for", "soon").returncode == 2
    assert not any(source["ignored"] for source in service.status().sources)
