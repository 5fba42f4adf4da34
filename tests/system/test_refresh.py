"""A cycle sends the ads that have changed or are lost, and only a share of the others."""

import pytest
from arranging import add_slots
from observing import OUR_ADS, await_idle_jobs, await_removal, await_request

from sandbox.lab import PILOT_SCITOKEN
from sandbox.removal import lease_end
from sandbox.tokens import scitoken
from sandbox.waiting import wait_for

SITES = ["SiteA", *(f"Site{n}" for n in range(22))]


def publications(collector, types):
    return {ad["Name"]: ad["GlidepathPublication"] for ad in collector.query(types)}


def sent_by(service, collector, types, count, including=frozenset()):
    """The names of the ads that the next cycle sends, once there are at least `count`, `including` these.

    A lost ad goes in a second batch, and no tool runs for a moment before that.
    """
    before = publications(collector, types)
    service.run_cycle()

    def changed():
        names = {name for name, mark in publications(collector, types).items() if before.get(name) != mark}
        return names if len(names) >= count and including <= names else None

    wait_for(f"{count} ads to be sent", changed)
    wait_for("the cycle's tools to end", lambda: not service.children())
    return changed()


@pytest.fixture
def started(lab, service, factory):
    """Twenty-four ads in each collector, of which three are due in a cycle."""
    service.configure(interval="1m", monitor={"ads": True})
    service.start()
    wait_for("the Factory to count each request", lambda: len(factory.collector.query("glidefactoryclient")) == 23)
    service.run_cycle()
    wait_for("its counts in the monitoring ads", lambda: not service.children() and len(
        lab.pool.collector.query("glideresource", "GlideFactoryMonitorStatusIdle =?= 0")) == 23)
    return service


@pytest.mark.lab(sites=SITES)
def test_unchanged_requests_are_refreshed_in_turn_and_others_at_once(lab, started, factory, schedd):
    turns = [sent_by(started, factory.collector, OUR_ADS, 3) for _ in range(8)]
    assert [len(names) for names in turns] == [3] * 8
    assert set().union(*turns) == set(publications(factory.collector, OUR_ADS))
    assert {ad["ClassAdLifetime"] for ad in factory.collector.query(OUR_ADS)} == {900}

    # Those of the last turns are the least due.
    lost, altered = (next(name for name in names if "_Site" in name) for names in turns[-2:])
    factory.collector.invalidate("INVALIDATE_MASTER_ADS", "glideclient", f'Name == "{lost}"')
    (ad,) = factory.collector.query("glideclient", f'Name == "{altered}"')
    factory.collector.advertise_text("UPDATE_MASTER_AD", "".join(
        f"{name} = {text}\n" for name, text in {**ad.source, "GlidepathPublication": '"late"'}.items()), user="myvo")
    wait_for("both", lambda: lost not in (held := publications(factory.collector, OUR_ADS)) and held[altered] == "late")
    assert sent_by(started, factory.collector, OUR_ADS, 5) == turns[0] | {lost, altered}

    schedd.submit(4, DESIRED_Sites="SiteA")
    assert sent_by(started, factory.collector, OUR_ADS, 3) == turns[1] | {await_idle_jobs(factory, 4)["Name"]}

    token = scitoken(lifetime=5000)
    started.put_secret(PILOT_SCITOKEN, token)
    assert len(sent_by(started, factory.collector, "glideclient", 23)) == 23
    wait_for("the Factory to have the token", lambda: all(
        entry.requests["myvo.main"].secrets["frontend_scitoken"] == token for entry in factory.entries))


@pytest.mark.lab(sites=SITES)
def test_monitoring_ads_likewise_and_an_entry_that_leaves_costs_only_its_own_ads(lab, started, factory):
    pool = lab.pool.collector
    assert len(sent_by(started, pool, "glideresource", 2)) <= 3

    add_slots(lab, factory.entry, 2)
    lost = f"{factory.full_name(factory.entries[1])}@myvo.main"
    pool.invalidate("INVALIDATE_ADS_GENERIC", "glideresource", f'Name == "{lost}"')
    wait_for("the loss", lambda: lost not in publications(pool, "glideresource"))
    changed = f"{factory.full_name(factory.entry)}@myvo.main"
    assert len(sent_by(started, pool, "glideresource", 2, including={lost, changed})) <= 5

    with factory.lock:
        gone = factory.full_name(factory.entries.pop())
        factory.collector.invalidate("INVALIDATE_ADS_GENERIC", "glidefactory", f'Name == "{gone}"')
    wait_for("the entry to go", lambda: len(factory.collector.query("glidefactory")) == 22)
    assert len(sent_by(started, factory.collector, OUR_ADS, 2)) <= 3
    wait_for("its ads to go", lambda: len(factory.requests()) == len(pool.query("glideresource")) == 22)
    assert not [name for name in (*publications(factory.collector, OUR_ADS), *publications(pool, "glideresource"))
                if gone in name]


@pytest.mark.lab(sites=SITES[:8])
def test_a_lease_is_renewed_in_each_cycle(service, factory):
    service.configure(interval="1m")
    factory.unremovable_pilots = 1000
    service.start()
    await_request(factory)
    service.run_cycles_until("a removal", lambda _: "time()" in await_request(factory).source["ReqRemoveExcess"])
    ends = lease_end(await_removal(factory))
    wait_for("the collector's clock to move on",
             lambda: factory.collector.query("Collector", f"time() > {ends - 1795}"))
    service.run_cycle()
    await_request(factory, "a later lease", lambda request: lease_end(request) > ends)
