"""What the tests look for in a Factory's collector, which is all that a real Factory ever sees of Glidepath."""

import time

from sandbox.removal import is_revoked, lease_end, removal
from sandbox.waiting import wait_for

OUR_ADS = "glideclient|glideclientglobal"
SURPLUS = 1000


def find_request(factory, site="SiteA", group="main"):
    found = [ad for ad in factory.requests() if ad["ReqName"].startswith(f"{site}@") and ad["GroupName"] == group]
    assert len(found) <= 1
    return found[0] if found else None


def request_sizes(factory):
    return sorted((ad["ReqIdleGlideins"], ad["ReqMaxGlideins"]) for ad in factory.requests())


def await_request(factory, what="a request", condition=lambda request: True, **which):
    def probe():
        request = find_request(factory, **which)
        return request if request and condition(request) else None

    return wait_for(what, probe)


def await_idle_jobs(factory, count, **which):
    return await_request(factory, f"a request that counts {count} idle jobs",
                         lambda request: request.get("GlideinMonitorIdle") == count, **which)


def await_pilots(service, group="main", **counts):
    """A drain that is ordered before the service has seen any pilot is over at once."""
    service.wait_for(f"pilots of {group}: {counts}",
                     lambda status: counts.items() <= (status.entry(group=group).get("pilots") or {}).items())


def await_removal(factory, word="IDLE", **which):
    """Under R12 a removal stands only while there is a surplus, so from now on the Factory reports one."""
    factory.unremovable_pilots = SURPLUS
    return await_request(factory, f"removal {word}", lambda request: removal(request) == word, **which)


def await_steady_removal(service, factory, word="IDLE", site="SiteA"):
    """A removal that began before the surplus was counted pauses for a new turn (R11). This one will not."""
    def rests_on_the_count(status):
        entry = status.entry(site)
        return (entry.get("pilots") or {}).get("idle", 0) >= SURPLUS and entry["request"]["removal"] == word

    await_removal(factory, word, site=site)
    if factory.reports_pilots:
        service.wait_for(f"removal {word} of the counted surplus", rests_on_the_count)
    return await_removal(factory, word, site=site)


def await_revocation(factory, **which):
    return await_request(factory, "the removal to be revoked", is_revoked, **which)


def republished(factory, times=4, **which):
    """Yields a request as it stands, and again after each of so many publishes. Each sends at least one ad."""
    def publications():
        return {ad.get("GlidepathPublication") for ad in factory.collector.query(OUR_ADS)}

    yield await_request(factory, **which)
    for _ in range(times):
        earlier = publications()
        wait_for("another publish", lambda: publications() - earlier)
        yield await_request(factory, **which)


def assert_stays_revoked(factory, **which):
    """Four cycles are well past the lab's `settle`."""
    for request in republished(factory, **which):
        assert is_revoked(request), request.source["ReqRemoveExcess"]


def assert_keeps_removing(factory, word="IDLE", **which):
    """Call `await_steady_removal` first."""
    for request in republished(factory, 3, **which):
        assert removal(request) == word


def await_failure(service, kind, failure, name=None):
    return service.wait_for(f"a {kind} source to fail with {failure}",
                            lambda status: status.failure(kind, name) == failure)


def assert_fault_suspends_removal(lab, fault, kind, failure, name=None):
    """With a removal standing: it goes when the fault begins, stays away, and returns after the repair.

    Returns the status during the fault.
    """
    standing = await_removal(lab.factory)
    fault.inject()
    await_revocation(lab.factory)
    assert lease_end(standing) > time.time() + 600, "the lease must be far from lapsing by itself"
    status = await_failure(lab.service, kind, failure, name)
    assert not status.gate_open
    await_revocation(lab.factory)  # On a busy machine the first may have been for another, passing failure.
    assert_stays_revoked(lab.factory)
    fault.repair()
    assert lease_end(await_removal(lab.factory)) > lease_end(standing)
    return status


def assert_removal_waits(factory, until, **which):
    """The removal comes, but not before that time. A slow machine can only make it later."""
    await_removal(factory, **which)
    assert time.time() >= until
