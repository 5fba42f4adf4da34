"""Two instances under one name, each in a network of its own, and a second writer that nobody configured."""

import copy
import signal
import time

import pytest
from observing import OUR_ADS, SURPLUS, await_idle_jobs, await_request, find_request

from sandbox.instances import open_instances
from sandbox.processes import signal_family
from sandbox.removal import is_revoked, removal
from sandbox.service import Service
from sandbox.waiting import wait_for

# A beat may take a third of this, which a busy machine needs.
TAKEOVER_AFTER = 12
SETTLE = 3


@pytest.fixture
def instances(lab):
    lab.service.configure(interval="2s", safety={"settle": f"{SETTLE}s", "query_timeout": "8s"})
    with open_instances(lab, TAKEOVER_AFTER) as both:
        yield both
        for each in both:
            print(f"---- {each.name}\n{each.log()[-8000:]}")  # shown only if the test fails


def writer_of(request):
    return request["GlidepathWriter"].split("/")[0]


def await_writer(factory, instance):
    return await_request(factory, f"the requests to be {instance.name}'s", lambda ad: writer_of(ad) == instance.name)


def await_removal_by(factory, instance):
    factory.unremovable_pilots = SURPLUS
    return await_request(factory, f"a removal by {instance.name}",
                         lambda ad: removal(ad) == "IDLE" and writer_of(ad) == instance.name)


def await_readiness(instance):
    return instance.wait_for("a takeover to be possible", lambda status: status.json["ha"]["takeover"]["possible"])


def start_both(instances, factory):
    """Returns the leader and the follower."""
    for each in instances:
        each.start()
    name = writer_of(await_request(factory))
    return sorted(instances, key=lambda each: each.name != name)


def watch_takeover(factory, heir):
    """The request never goes, and the heir removes nothing until it has led for `settle`."""
    followed_at = time.monotonic()

    def has_settled():
        nonlocal followed_at
        asked_at = time.monotonic()
        if heir.role() == "follower":
            followed_at = asked_at
        request = find_request(factory)
        assert request and request["FrontendHAMode"] == "master"
        return writer_of(request) == heir.name and removal(request) == "IDLE"

    wait_for(f"{heir.name} to take over and settle", has_settled)
    assert time.monotonic() - followed_at >= SETTLE


def test_a_kill_a_stop_and_a_handover_keep_the_pilots_and_the_downtimes(instances, factory, schedd):
    schedd.submit(12)
    first, second = start_both(instances, factory)
    await_idle_jobs(factory, 12)
    wait_for("pilots", lambda: factory.entry.idle)
    await_removal_by(factory, first)
    await_readiness(first)
    assert second.role() == "follower" and "R14" in second.status().rules()
    assert "does not lead" in second.command("drain", "--yes").stderr
    owners = {pilot.request.owner for pilot in factory.entry.idle}

    first.kill()
    watch_takeover(factory, second)
    assert {pilot.request.owner for pilot in factory.entry.idle} == owners
    assert not second.status().json["ha"]["takeover"]["possible"]
    assert second.command("handover").returncode != 0 and second.role() == "leader"
    assert second.command("down", "--entry", "SiteA").returncode == 0

    first.start()
    await_readiness(second)
    first.wait_for("the downtime to reach it", lambda status: status.json["orders"])
    assert first.role() == "follower"
    assert (result := second.command("handover")).returncode == 0, result.stderr
    assert first.role() == "leader"
    assert await_writer(factory, first)["ReqIdleGlideins"] == 0
    assert first.command("up", "--entry", "SiteA").returncode == 0
    second.wait_for("the downtime to end there too", lambda status: not status.json["orders"])

    await_removal_by(factory, first)
    first.stop()
    assert is_revoked(left := find_request(factory)) or writer_of(left) == second.name
    watch_takeover(factory, second)
    assert f"{first.name} has stopped" in second.log()
    second.stop()
    assert factory.collector.query(OUR_ADS) == []


@pytest.mark.lab(factories=2)
def test_while_each_reaches_another_factory_both_lead_and_neither_removes(lab, instances, schedd):
    one, other = lab.factories
    leader, follower = start_both(instances, one)
    for factory in lab.factories:
        await_removal_by(factory, leader)

    with leader.cut_off_from(other.collector), follower.cut_off_from(one.collector):
        await_writer(other, follower)
        schedd.submit(3)
        for factory, instance in ((one, leader), (other, follower)):
            await_idle_jobs(factory, 3)
            for status in instance.watch(2):
                request = find_request(factory)
                assert "R14" in status.rules() and is_revoked(request) and writer_of(request) == instance.name

    wait_for("one to lead everywhere", lambda: {each.role() for each in instances} == {"leader", "follower"})
    sole = next(each for each in instances if each.role() == "leader")
    for factory in lab.factories:
        await_removal_by(factory, sole)


@pytest.mark.threads
def test_a_restarted_collector_moves_no_lead_but_a_freeze_and_blindness_do(lab, instances, factory):
    first, second = start_both(instances, factory)
    factory.collector.restart()
    await_removal_by(factory, first)
    assert "leading" not in second.log()

    signal_family(first.pid, signal.SIGSTOP)
    try:
        watch_takeover(factory, second)
    finally:
        signal_family(first.pid, signal.SIGCONT)
    assert first.role() == "follower"
    await_readiness(second)

    with second.cut_off_from(*lab.pool.collectors):
        await_removal_by(factory, first)
        assert "it can see what we cannot" in second.log()


def test_a_second_writer_is_named_and_its_stop_withdraws_nothing(service, factory, request):
    twin = Service(service.folder / "twin", copy.deepcopy(service.config))
    twin.configure(stage={"listen": None})
    for shared in ("tokens", "keys"):
        (twin.folder / shared).symlink_to(service.folder / shared)
    request.addfinalizer(twin.close)
    factory.unremovable_pilots = SURPLUS
    service.start()
    await_request(factory, "a removal", lambda ad: removal(ad) == "IDLE")

    twin.start()
    for each in (service, twin):
        each.wait_for("the other to be named", lambda status: "second_writer" in str(status.reasons))
        assert "R14 second_writer" in each.log()
    await_request(factory, "the removal to be revoked", is_revoked)

    twin.stop()
    assert find_request(factory) and "withdrew" not in twin.log()
    await_request(factory, "the removal to return", lambda ad: removal(ad) == "IDLE")
