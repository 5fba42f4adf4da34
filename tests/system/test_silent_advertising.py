"""Publishes and withdrawals that condor_advertise reports as sent, although the collector did not act on them.

Glidepath names every ad and never uses -udp, so those two cases cannot arise.
"""

import pytest
from observing import OUR_ADS, assert_fault_suspends_removal, await_failure, await_removal, await_request

from sandbox.faults import Fault
from sandbox.relay import INVALIDATE_MASTER_ADS, UPDATE_MASTER_AD, Loss
from sandbox.waiting import wait_for

HANDSHAKE = 4  # packets from the client; each ad is then one more
MANY_SITES = ["SiteA", *(f"Site{n}" for n in range(11))]


def route_through_relay(lab, relay_to, index):
    relay = relay_to(lab.factories[index].collector)
    lab.service.config["factories"][index]["collector"] = relay.address
    lab.service.configure()
    return relay


@pytest.mark.lab(factories=2, sites=MANY_SITES[:4])
@pytest.mark.parametrize("ads_delivered", [0, 2], ids=["after_the_handshake", "partway"])
def test_publish_cut(lab, service, relay_to, ads_delivered):
    relay = route_through_relay(lab, relay_to, 1)
    lab.factories[1].unremovable_pilots = 1000  # so that each cycle has all the leases there to renew
    loss = Loss((UPDATE_MASTER_AD,), to_daemon=HANDSHAKE + ads_delivered)
    fault = Fault("cut", "relay", lambda: setattr(relay, "loss", loss), lambda: setattr(relay, "loss", None))
    service.start()
    assert_fault_suspends_removal(lab, fault, "factory", "malformed_reply", relay.address)


@pytest.mark.lab(factories=2)
def test_publish_rejected_by_collector_requirements(lab, service):
    choosy = lab.factories[1].collector
    fault = Fault("rejection", "factory", lambda: choosy.reconfigure(COLLECTOR_REQUIREMENTS='MyType != "glideclient"'),
                  lambda: choosy.reconfigure(COLLECTOR_REQUIREMENTS="true"))
    service.start()
    assert_fault_suspends_removal(lab, fault, "factory", "malformed_reply", choosy.address)


@pytest.mark.lab(sites=MANY_SITES)
def test_several_ads_in_one_publish_all_arrive_under_names_of_their_own(service, factory):
    """Without -multiple only the last ad arrives, and of two ads with one name only one is kept."""
    service.configure(groups={"second": dict(service.config["groups"]["main"])})
    service.start()
    wait_for("every request", lambda: len(factory.requests()) == 2 * len(MANY_SITES))
    assert {ad["ClientName"] for ad in factory.collector.query("glideclientglobal")} == {"myvo.main", "myvo.second"}


@pytest.mark.lab(sites=MANY_SITES[:3])
def test_invalidation_takes_all_our_ads_and_no_others(service, factory):
    neighbour = {"MyType": "glideclient", "GlideinMyType": "glideclient", "Name": "X_Elsewhere@v1@f@myvo2.main",
                 "ReqName": "Elsewhere@v1@f", "ClientName": "myvo2.main", "FrontendName": "myvo2", "GroupName": "main"}
    factory.collector.advertise("UPDATE_MASTER_AD", [neighbour], user="myvo")
    service.configure(groups={"second": dict(service.config["groups"]["main"])})
    service.start()
    await_removal(factory, group="second")
    service.stop()
    assert [ad["Name"] for ad in factory.collector.query(OUR_ADS)] == [neighbour["Name"]]


def test_invalidation_that_is_lost_is_noticed(lab, service, factory, relay_to):
    relay = route_through_relay(lab, relay_to, 0)
    service.configure(safety={"when_blind": "withdraw"})
    service.start()
    await_request(factory)
    relay.loss = Loss((INVALIDATE_MASTER_ADS,), to_daemon=HANDSHAKE)
    lab.pool.collector.kill()
    await_failure(service, "factory", "malformed_reply")
    assert relay.packets_lost and factory.requests()

    relay.loss = None
    wait_for("the withdrawal to be tried again", lambda: not factory.collector.query(OUR_ADS))
