"""`compare` beside a stand-in for the Python Frontend, the switch from it, and the way back."""

import json
import re
import signal
import subprocess

import pytest

from observing import await_removal
from sandbox.lab import PILOT_SCITOKEN
from sandbox.standin.python_frontend import StandInPythonFrontend
from sandbox.waiting import PATIENCE, wait_for

THIRTY_JOBS = {"SiteA": (30, 10, 35), "SiteB": (0, 0, 0)}

pytestmark = pytest.mark.lab(sites=("SiteA", "SiteB"))


@pytest.fixture(autouse=True)
def warm_collector(service):
    service.wait_until_plan_works()


def compare(service, status=0):
    result = service.command("compare", "--json")
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout)


def reasons(comparison):
    return {line["entry"].split("@")[0]: [each["reason"] for each in line["reasons"]] for line in comparison["entries"]}


def let_factory_work(factory):
    last = factory.cycles + 3
    wait_for("three cycles of the Factory", lambda: factory.cycles >= last)


@pytest.mark.parametrize("release, other, stops_cleanly", [("3.10", "3.11", True), ("3.11", "3.10", False)])
def test_the_switch_and_the_way_back_keep_the_pilots(service, factory, schedd, release, other, stops_cleanly):
    schedd.submit(30, DESIRED_Sites="SiteA")
    python = StandInPythonFrontend(factory, service.folder / PILOT_SCITOKEN, release)
    python.publish(THIRTY_JOBS, removal="IDLE")
    wait_for("ten pilots", lambda: len(factory.entry.pilots) == 10)
    pilots = list(factory.entry.pilots)
    published = {ad["Name"]: ad.source for ad in factory.collector.query("glideclient.*")}

    service.configure(credential_ids=other)
    warning, _ = compare(service)["entries"][0]["reasons"]
    assert warning["reason"] == "other_ids" and f"`credential_ids: {release}`" in warning["remedy"]

    service.configure(credential_ids=release)
    comparison = compare(service)
    assert comparison["summary"]["compared"] == comparison["summary"]["same_numbers"] == 2
    assert reasons(comparison) == {"SiteA": ["R12 no_surplus"],
                                   "SiteB": ["no_request_no_removal" if release == "3.11" else "R12 no_surplus"]}
    assert comparison["entries"][0]["glidepath"]["credential_ids"] == [python.credential_id]
    assert {ad["Name"]: ad.source for ad in factory.collector.query("glideclient.*")} == published
    assert not service.state_file.parent.exists() and not (service.folder / "stage").exists()

    if stops_cleanly:
        python.stop()
    service.start()
    wait_for("Glidepath's request", lambda: "GlidepathPublication" in factory.entry.requests["myvo.main"].ad)
    await_removal(factory)
    service.wait_for("the gate to open", lambda status: status.entry().get("request", {}).get("removal") == "IDLE")
    let_factory_work(factory)
    assert (factory.entry.pilots, factory.entry.submitted) == (pilots, 10)
    assert all("StandInCycle" not in ad for ad in factory.collector.query("glideclient.*"))

    service.stop()
    python.publish(THIRTY_JOBS, removal="IDLE")
    let_factory_work(factory)
    assert "StandInCycle" in factory.entry.requests["myvo.main"].ad
    assert (factory.entry.pilots, factory.entry.submitted) == (pilots, 10)


def test_compare_explains_differences_and_sums_them_up_over_time(lab, service, factory, schedd):
    service.configure(groups={"main": {"removal": None}})
    schedd.submit(30, DESIRED_Sites="SiteA")
    alone = service.command("compare")
    assert alone.returncode == 1 and "no Factory collector holds an ad of a Python Frontend named myvo" in alone.stderr

    python = StandInPythonFrontend(factory, service.folder / PILOT_SCITOKEN)
    python.publish({"SiteA": (20, 6, 24), "SiteB": (0, 0, 0)})
    table = service.command("compare")
    assert table.returncode == 0
    (row,) = (" ".join(line.split()) for line in table.stdout.splitlines() if line.startswith("SiteA@"))
    assert "6/24 NO 10/35 NO" in row and row.endswith("other_counts: 20 idle jobs there and 30 here")
    assert "2 compared: 1 with the same numbers" in table.stdout
    assert "note:" not in table.stderr
    service.configure(policy=None)
    by_default = service.command("compare")
    assert by_default.returncode == 0 and re.search("6/24 NO +10/35 NO", by_default.stdout)
    assert "compared under `policy: classic`" in by_default.stderr and "--policy packing" in by_default.stderr
    service.configure(policy="classic")
    packed = json.loads(service.command("compare", "--policy", "packing", "--json").stdout)
    assert "policy" in reasons(packed)["SiteA"]
    planned = json.loads(service.command("plan", "--policy", "packing", "--json").stdout)["groups"][0]["entries"][0]
    assert [(each["idle"], each["max"]) for each in (packed["entries"][0]["glidepath"], planned["request"])] == [
        (23, 30)] * 2

    with subprocess.Popen(service.arguments("compare", "--watch", "--json"), stdout=subprocess.PIPE) as watch:
        try:
            rounds = [json.loads(watch.stdout.readline())]
            python.publish({"SiteA": THIRTY_JOBS["SiteA"]})
            wait_for("the two to agree", lambda: rounds.append(json.loads(watch.stdout.readline()))
                     or reasons(rounds[-1])["SiteA"] == [], poll=0)
            watch.send_signal(signal.SIGINT)
            *later, total = map(json.loads, watch.stdout)
            assert watch.wait(PATIENCE) == 0
        finally:
            watch.kill()
    differed = sum(reasons(each)["SiteA"] == ["other_counts"] for each in rounds)
    assert total["rounds"] == len(rounds + later) and differed > 0
    assert total["entries"][0]["longest_difference"] == differed
    assert total["entries"][0]["same_numbers"] == total["rounds"] - differed

    lab.set_pool_token(lab.pool.domain.wrong_token("frontend"))
    blind = compare(service, status=1)
    assert [failure["kind"] for failure in blind["failures"]] == ["authentication"]
    assert [(line["glidepath"], line["same"]) for line in blind["entries"]] == [(None, None)] * 2
    timed = service.command("compare", "--watch", "--for", "1s")
    assert timed.returncode == 1 and "unknown (" in timed.stdout
