"""SIGHUP and `reload`."""

import time

import pytest
from observing import (assert_keeps_removing, assert_removal_waits, await_idle_jobs, await_removal, await_request,
                       await_revocation, await_steady_removal, republished)

from sandbox.removal import removal
from sandbox.waiting import wait_for

pytestmark = pytest.mark.threads


def test_bad_reload_keeps_the_old_configuration(service, factory, schedd):
    schedd.submit(30)
    service.start()
    await_steady_removal(service, factory)
    service.reload(idle_vms_totl={"max": 1}, groups={"main": {"idle_glideins_per_entry": {"max": 2}}})
    wait_for("the complaint", lambda: "idle_vms_totl" in service.log())
    for request in republished(factory, 3):
        assert (request["ReqIdleGlideins"], removal(request)) == (10, "IDLE")


def test_the_command_tells_the_outcome(service):
    def outcome(**changes):
        service.configure(**changes)
        result = service.command("reload")
        return result.returncode, result.stdout + result.stderr

    assert outcome() == (1, f"error: no service is running with state_dir {service.folder}/state\n")
    service.start()
    for changes, cause in (({"interval": "soon"}, "'soon'"), ({"interval": "2s", "name": "other"}, "needs a restart")):
        code, text = outcome(**changes)
        assert code == 1 and cause in text.partition("the old configuration stays in force")[2]
    assert outcome(name="myvo") == (0, f"reloaded {service.config_file}\n")
    assert service.status().json["interval_seconds"] == 2


def test_reload_of_a_limit_takes_effect_and_keeps_trust(service, factory, schedd):
    schedd.submit(30)
    service.configure(safety={"settle": "4s"})
    service.start()
    await_steady_removal(service, factory)
    wait_for("the log to catch up", lambda: "gate open" in service.log())
    logged = len(service.log())
    service.reload(groups={"main": {"idle_glideins_per_entry": {"max": 2}}})
    await_request(factory, "the new limit", lambda request: request["ReqIdleGlideins"] == 2)
    assert_keeps_removing(factory)
    assert "gate closed" not in service.log()[logged:]  # which tells of a pause that was over before we looked


@pytest.mark.lab(schedds=2)
@pytest.mark.parametrize("change", [{"groups": {"main": {"jobs": "false"}}}, {"pool": {"schedds": ["s2@lab"]}}],
                         ids=["expression", "source"])
def test_reload_that_changes_what_we_see_must_settle_again(service, factory, schedd, change):
    schedd.submit(30)
    service.configure(safety={"settle": "6s"})
    service.start()
    await_removal(factory)
    logged, reloaded = len(service.log()), time.time()
    service.reload(**change)
    await_revocation(factory)
    await_idle_jobs(factory, 0)
    assert_removal_waits(factory, until=reloaded + 6)
    assert "gate closed" in service.log()[logged:]


def test_reload_adds_and_withdraws_a_group(service, factory):
    service.start()
    await_request(factory)
    service.reload(groups={"second": dict(service.config["groups"]["main"])})
    await_removal(factory, group="second")
    service.reload(groups={"second": None})
    wait_for("the group's ads to go", lambda: not factory.collector.query("glideclient.*", 'GroupName == "second"'))
    await_request(factory)


@pytest.mark.lab(factories=2)
def test_reload_withdraws_from_a_factory_that_is_dropped(lab, service, factory):
    dropped = lab.factories[1]
    service.start()
    await_removal(dropped)
    service.reload(factories=service.config["factories"][:1])
    wait_for("the ads to go", lambda: not dropped.collector.query("glideclient|glideclientglobal"))
    await_removal(factory)


@pytest.mark.lab(schedds=2)
def test_frozen_schedd_can_be_reloaded_away(service, factory, schedd):
    service.configure(safety={"query_timeout": "6s"})
    service.start()
    await_removal(factory)
    schedd.freeze()
    await_revocation(factory)
    service.reload(pool={"schedds": ["s2@lab"]})
    await_removal(factory)
    assert service.status().source(schedd.name) == {}
