"""What an operator does on purpose: downtimes and drains. Also the ads that dashboards read."""

import json
import subprocess

import pytest
from arranging import BUSY, add_running_pilots, add_slots, configure_group
from observing import (assert_fault_suspends_removal, assert_stays_revoked, await_pilots, await_removal,
                       await_request, await_revocation)

from sandbox.faults import pool_token_faults, wrong_factory_token
from sandbox.service import Service
from sandbox.standin.entry import State
from sandbox.waiting import PATIENCE, wait_for


def await_numbers(factory, wanted, **which):
    return await_request(factory, f"a request that wants pilots: {wanted}",
                         lambda ad: (ad["ReqIdleGlideins"] > 0, ad["ReqMaxGlideins"] > 0) == (wanted, wanted), **which)


@pytest.mark.lab(sites=["SiteA", "SiteB"])
def test_downtime_of_an_entry_survives_a_restart_until_up(service, factory, schedd):
    schedd.submit(12)
    assert service.command("down", "--entry", "SiteA").returncode == 0, "it works with no service running"
    service.start()
    await_numbers(factory, False, site="SiteA")
    await_numbers(factory, True, site="SiteB")
    assert service.status().json["orders"] == [{"kind": "down", "scope": "entry SiteA", "until": None}]

    refused = service.command("down", "--entry", "SiteAA")
    assert refused.returncode == 1 and "did you mean 'SiteA'" in refused.stderr
    assert service.command("down", "--group", "main").returncode == 0
    await_numbers(factory, False, site="SiteB")
    assert "still down: entry SiteA" in service.command("up", "--group", "main").stdout
    await_numbers(factory, True, site="SiteB")
    assert service.command("up", "--entry", "SiteA").returncode == 0
    await_numbers(factory, True, site="SiteA")
    assert service.command("up").returncode == 1


def test_names_are_checked_while_the_service_is_stopped(lab, service, factory):
    def assert_checked():
        for flag in ("--site", "--entry"):
            refused = service.command("down", flag, "SiteX")
            assert refused.returncode == 1 and "did you mean 'SiteA'" in refused.stderr

    service.wait_until_plan_works()
    assert_checked()  # by asking the Factory
    assert not service.state_file.exists()

    service.start()
    await_removal(factory)
    service.stop()
    wrong_factory_token(lab, factory).inject()
    assert_checked()  # by what the service last saw
    accepted = service.command("down", "--site", "SiteA")
    assert accepted.returncode == 0 and "could not be checked" not in accepted.stdout


def test_drain_asks_first_removes_queued_pilots_and_ends_by_itself(service, factory, schedd):
    service.configure(safety={"settle": "1h"})
    configure_group(service, removal={"type": "disable"})
    schedd.submit(12)
    service.start()
    await_pilots(service, idle=4)

    def drain(answer):
        return subprocess.run(service.arguments("drain"), input=answer, capture_output=True, text=True,
                              timeout=PATIENCE)

    for answer in ("n\n", ""):
        declined = drain(answer)
        assert declined.returncode == 1 and "QUEUED PILOTS" in declined.stdout and "SiteA" in declined.stdout
    assert service.status().json["orders"] == []

    assert drain("y\n").returncode == 0
    wait_for("the queued pilots to be removed", lambda: len(factory.entry.removed) == 4)
    service.wait_for("the drain to end", lambda status: status.json["orders"] == [])
    await_numbers(factory, True)
    assert_stays_revoked(factory)


@pytest.mark.parametrize("end", [Service.stop, Service.kill])
def test_drain_that_is_over_stays_over_after_a_restart(service, factory, end):
    configure_group(service, removal={"type": "disable"})
    service.configure(interval="20m")  # so that the service ends before another cycle stores the state
    service.start()
    add_running_pilots(factory, factory.entry, 1)
    service.run_cycles_until("the pilot", lambda status: (status.entry().get("pilots") or {}).get("running") == 1)
    assert service.command("drain", "--all", "--yes").returncode == 0
    service.run_cycles_until("the pilot to be removed", lambda _: factory.entry.removed)
    with factory.lock:
        factory.cycle()
    service.run_cycle()
    service.wait_for("the drain to end", lambda status: status.json["orders"] == [])
    end(service)
    assert json.loads(service.state_file.read_text())["drains"] == []

    service.configure(interval="1s")
    service.start()
    await_revocation(factory)
    add_running_pilots(factory, factory.entry, 1)
    assert_stays_revoked(factory)
    assert len(factory.entry.running) == 1


def test_drain_spares_running_pilots_and_stops_for_a_failure_or_when_cancelled(lab, service, factory):
    configure_group(service, removal={"type": "disable"})
    service.start()
    add_running_pilots(factory, factory.entry, 2)
    await_pilots(service, running=2)
    assert service.command("drain", "--yes").returncode == 0
    assert_fault_suspends_removal(lab, pool_token_faults(lab)["wrong token"], "pool", "authentication")
    assert len(factory.entry.running) == 2
    assert service.command("drain", "--cancel").returncode == 0
    await_revocation(factory)
    assert_stays_revoked(factory)


def test_drain_all_removes_busy_pilots_until_its_time_is_up(lab, service, factory):
    configure_group(service, removal={"type": "disable"})
    service.start()
    add_running_pilots(factory, factory.entry, 2)
    add_slots(lab, factory.entry, 2, **BUSY)  # they outlast the pilots, so only the time can end the drain
    service.wait_for("the busy slots", lambda status: status.entry().get("busy_slots") == 2)
    assert "kills the jobs" in service.command("drain", "--all", "--yes").stdout
    await_removal(factory, "ALL")
    wait_for("the pilots to be removed", lambda: [each.state for each in factory.entry.removed] == [State.RUNNING] * 2)
    assert service.command("drain", "--all", "--yes", "--for", "1s").returncode == 0
    await_revocation(factory)
    assert service.status().json["orders"] == []


def test_monitoring_ads_need_permission_and_go_with_the_service(lab, service, factory, schedd):
    def ads(kind):
        return lab.pool.collector.query(kind)

    schedd.submit(12)
    service.configure(monitor={"ads": True})
    lab.pool.collector.restart(DENY_DAEMON="frontend@lab")
    service.start()
    service.wait_for("a warning that leaves the gate open",
                     lambda status: status.gate_open and any("monitoring ads" in each for each in status.warnings))

    lab.pool.collector.restart(DENY_DAEMON="", ALLOW_DAEMON="condor@* frontend@lab")
    (resource,) = wait_for("the jobs to show",
                           lambda: [ad for ad in ads("glideresource") if ad.get("GlideClientMonitorJobsIdle") == 12])
    assert resource["Name"] == f"{factory.full_name(factory.entry)}@myvo.main"
    assert (resource["GLIDEIN_Site"], resource["GlideClientMonitorGlideinsRequestIdle"]) == ("SiteA", 4)
    wait_for("the frontend's ad", lambda: [ad["GlideFrontendGroups"] for ad in ads("glidefrontendmonitor")] == ["main"])

    service.stop()
    wait_for("the ads to be withdrawn", lambda: ads("glide.*") == [])


def test_downtime_file_of_the_python_frontend_is_taken_over(service, factory, schedd):
    schedd.submit(12)
    service.start()
    await_numbers(factory, True)
    periods = service.folder / "frontenddowntime"
    periods.write_text("2020-01-01T00:00:00+01:00 None\n2099-01-01T01:00:00+01:00 2099-01-02T00:00:00+00:00\n")
    assert service.command("down", "--from", str(periods)).returncode == 0
    await_numbers(factory, False)
    assert service.command("up").returncode == 0
    await_numbers(factory, True)
    assert [order["from"] for order in service.status().json["orders"]] == ["2099-01-01T00:00:00Z"]

    periods.write_text("tomorrow None\n")
    refused = service.command("down", "--from", str(periods))
    assert refused.returncode == 2 and "line 1" in refused.stderr
