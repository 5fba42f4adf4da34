"""The submit token stays off the workers, and no change of a credential's id orphans a pilot."""

import json

import pytest
from arranging import add_running_pilots, add_slots, change_entry, configure_group
from observing import await_pilots, request_sizes

from sandbox.certificates import Certificate
from sandbox.removal import removal
from sandbox.waiting import wait_for

NEW = "glideinWMS v3.11.3-1.osg "
METHOD = "GLIDEIN_SupportedAuthenticationMethod"


def put_proxy(service, serial):
    """Each renewal has a subject of its own, in front of the same owner's certificate."""
    authority = Certificate(service.folder, "authority")
    parts = Certificate(service.folder, str(serial), authority), Certificate(service.folder, "pilot", authority)
    files = parts[0].file, parts[0].key_file, parts[1].file
    service.put_secret("proxy", "".join((service.folder / file).read_text() for file in files))


def drain_all(service, factory):
    assert service.command("drain", "--all", "--yes").returncode == 0
    service.wait_for("the drain to end", lambda status: not status.json["orders"])
    assert factory.entry.pilots == []


@pytest.mark.lab(sites=("Tokens", "Proxies", "Project", "Unknown"))
def test_no_pilot_gets_the_submit_token_under_a_file_that_says_nothing_of_it(service, factory, schedd):
    tokens, proxies, project, unknown = factory.entries
    change_entry(factory, tokens, GlideinWMSVersion=NEW, GLIDEIN_Max_Walltime=172800)
    change_entry(factory, proxies, GlideinWMSVersion=NEW, **{METHOD: "grid_proxy"})
    change_entry(factory, project, GlideinWMSVersion=NEW, **{METHOD: "scitoken+project_id"})
    change_entry(factory, unknown, GlideinWMSVersion="glideinWMS UNKNOWN")
    put_proxy(service, 1)
    service.configure(credentials=[*service.config["credentials"], {"type": "grid_proxy", "file": "proxy"}],
                      credential_parameters={"project_id": "TG-1"})
    assert "readable_by_jobs" in service.command("check", "--offline").stdout
    schedd.submit(40)
    service.start()
    wait_for("pilots", lambda: tokens.pilots and proxies.pilots)
    status = service.wait_for("the reasons", lambda status: status.entry("Project")["not_sent"])
    assert "readable_by_jobs: true" in status.entry("Project")["not_sent"]
    assert "set its request_format" in status.entry("Unknown")["not_sent"]
    assert len(factory.requests()) == 2 and not project.requests and not unknown.requests
    assert not any(pilot.has_submit_token for pilot in tokens.pilots + proxies.pilots)

    service.config["factories"][0]["request_format"] = "3.10"
    service.configure()
    changes = json.loads(service.command("plan", "--diff", "--json").stdout)["changes"]
    assert [each["planned"]["not_sent"] for each in changes if each["entry"].startswith("Unknown@")] == [None]
    service.reload()
    wait_for("pilots where the operator has answered", lambda: unknown.pilots)
    assert tokens.requests["myvo.main"].is_3_11 and not project.requests


def test_check_fails_if_a_whole_factory_would_get_no_request(service, factory):
    change_entry(factory, factory.entry, GlideinWMSVersion="glideinWMS UNKNOWN")
    service.wait_until_plan_works()
    result = service.command("check")
    assert result.returncode == 1 and "request_format" in result.stdout


@pytest.mark.parametrize("state_is_kept", [True, False])
def test_pilots_from_before_the_new_format_stay_counted_and_the_queued_ones_go(lab, service, factory, schedd,
                                                                               state_is_kept):
    entry = factory.entry
    change_entry(factory, entry, GlideinWMSVersion=NEW)
    service.config["factories"][0]["request_format"] = "3.10"
    service.config["credentials"][0]["readable_by_jobs"] = True
    configure_group(service, removal=None)
    schedd.submit(12)
    service.start()
    add_running_pilots(factory, entry, 2)
    await_pilots(service, idle=4, running=2)
    service.stop()
    assert all(pilot.has_submit_token for pilot in entry.pilots)

    if not state_is_kept:
        service.state_file.unlink()
    del service.config["credentials"][0]["readable_by_jobs"]
    service.configure(safety={"settle": "1h"})
    service.start()
    await_pilots(service, idle=8, running=2)
    service.wait_for("a warning", lambda status: "up to 4 pilots that were queued" in "".join(status.warnings))
    assert request_sizes(factory)[0] == (0, 0) and {removal(ad) for ad in factory.requests()} == {"NO"}

    service.reload(safety={"settle": "1s"})
    wait_for("the leaking ones to go", lambda: len(entry.removed) == 4)
    assert all(pilot.has_submit_token for pilot in entry.removed)
    await_pilots(service, idle=4, running=2)
    assert not any(pilot.has_submit_token for pilot in entry.idle)
    drain_all(service, factory)


def test_pilots_outlive_a_renewed_proxy_a_new_method_and_a_restart(lab, service, factory, schedd):
    entry = factory.entry
    change_entry(factory, entry, **{METHOD: "grid_proxy"})
    put_proxy(service, 1)
    token, proxy = service.config["credentials"][0], {"type": "grid_proxy", "file": "proxy"}
    service.configure(credential_ids="3.11", credentials=[proxy])
    configure_group(service, removal=None)
    schedd.submit(12)
    service.start()
    add_running_pilots(factory, entry, 1)
    add_slots(lab, entry, 1, State="Claimed", Activity="Busy")
    await_pilots(service, idle=4, running=1)
    first = entry.pilots[0].request.owner[1]

    put_proxy(service, 2)
    await_pilots(service, idle=8, running=1)
    assert factory.credentials["myvo.main"][first] == (service.folder / "proxy").read_text()
    service.stop()
    change_entry(factory, entry, **{METHOD: "scitoken"})
    service.configure(credentials=[proxy, token])
    service.start()
    await_pilots(service, idle=12, running=1)
    assert request_sizes(factory) == [(0, 0), (0, 0), (4, 13)]
    assert entry.removed == []

    lab.pool.remove_slots()
    drain_all(service, factory)
    wait_for("the earlier ids' requests to go", lambda: len(factory.requests()) == 1)
