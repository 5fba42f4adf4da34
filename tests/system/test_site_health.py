"""Sick sites and the accounting, from the stand-in Factory's signals to what an operator reads."""

import csv
import io
import json
import re

import pytest
from arranging import BUSY, add_slots, change_entry, configure_group
from watching import Monitor, dashboard_queries, documented, prometheus_on

from sandbox.standin.entry import Trouble
from sandbox.waiting import wait_for

SICK = {"Refusing": ["held"], "Unreachable": ["not_starting"], "Isolated": ["not_joining"],
        "Unfit": ["failing_validation", "not_joining"], "Quiet": []}


def problems_in(status):
    return {row["entry"].split("@")[0]: [problem["name"] for problem in row.get("problems", [])]
            for row in status.group().get("entries", [])}


@pytest.mark.lab(sites=list(SICK))
def test_each_kind_of_sick_site_is_named_everywhere_and_outlives_a_restart(lab, service, factory, schedd):
    refusing, unreachable, isolated, unfit, _ = factory.entries
    with factory.lock:
        refusing.trouble, unreachable.trouble = Trouble.REFUSES, Trouble.UNREACHABLE
        isolated.trouble, unfit.trouble = Trouble.ISOLATES, Trouble.FAILS_VALIDATION
        isolated.capacity = unfit.capacity = 6
        factory.advertise_in_pool = lab.pool.advertise_slots
    schedd.submit(100, DESIRED_Sites="Refusing,Unreachable,Isolated,Unfit")
    monitor = Monitor()
    service.configure(health={"patience": "3s"}, monitor={"listen": monitor.address})
    configure_group(service, removal=None)
    service.start()

    sick = service.wait_for("every problem", lambda status: problems_in(status) == SICK)
    assert "client_group/unfit.sh" in sick.entry("Unfit")["problems"][0]["detail"]
    rows = service.command("status", "--problems").stdout
    assert "Quiet" not in rows and "a full site looks the same" in " ".join(rows.split())
    metrics = monitor.await_metrics("the problems", lambda now: 'problem="failing_validation"' in str(now),
                                    "?entries=false")
    summary = " ".join(service.command("status").stdout.split())
    assert any(f"{name} at {site}" in summary for site in SICK for name in SICK[site]), "a screen holds only a few"
    for site, names in SICK.items():
        for name in names:
            assert name in summary and name in service.command("status", "--site", site).stdout
            wait_for("the log", lambda: f"at {site}@{factory.name}: problem {name} since" in service.log())
            assert [series for series in metrics if series.endswith(f'site="{site}",problem="{name}"}}')]

    def absent_only():
        rows = json.loads(service.command("report", "--json").stdout)["rows"]
        return {row["site"] for row in rows if row["core_hours"] == row["absent_core_hours"] > 0}

    wait_for("the hours of the pilots that never joined", lambda: absent_only() == {"Isolated", "Unfit"})

    charted = monitor.json("/api/v1/history")["times"][0]
    service.stop()
    service.start()
    again = service.wait_for("the problem again", lambda status: problems_in(status).get("Refusing"))
    assert again.entry("Refusing")["problems"][0]["since"] == sick.entry("Refusing")["problems"][0]["since"]
    monitor.wait_until_ready()
    assert monitor.json("/api/v1/history")["times"][0] == charted

    # An entry that leaves `entries` keeps its queued pilots, until a drain goes after them.
    with factory.lock:
        unreachable.trouble = None
    change_entry(factory, unreachable, GLIDEIN_Supported_VOs="OTHERVO")
    service.wait_for("stranded pilots", lambda status: problems_in(status).get("Unreachable") == ["stranded"])
    assert service.command("drain", "--entry", "Unreachable", "--yes").returncode == 0
    service.wait_for("the drain to end", lambda status: not status.json["orders"])
    assert unreachable.pilots == []
    service.wait_for("the row to go", lambda status: "Unreachable" not in problems_in(status))


def test_requests_that_the_factory_or_its_collector_refuses_are_not_shown_as_served(service, factory, schedd):
    def checked():
        result = service.command("check")
        return result.returncode, " ".join(result.stdout.split())

    monitor = Monitor()
    schedd.submit(10)
    service.configure(security_name="misspelt", health={"patience": "3s"}, monitor={"listen": monitor.address})
    assert "security name not tried" in checked()[1]
    service.start()
    service.wait_for("the problem", lambda status: problems_in(status) == {factory.entry.name: ["not_submitted"]})
    remedy = f"the security name misspelt under the identity {factory.frontend_identity}"
    assert remedy in " ".join(service.command("status").stdout.split())
    code, output = checked()
    assert code == 1 and remedy in output
    monitor.await_metrics("the problem", lambda now: 'problem="not_submitted"' in str(now))

    service.reload(security_name="myvo")
    service.wait_for("pilots", lambda status: (status.entry()["pilots"] or {}).get("idle")
                     and "not_submitted" not in problems_in(status)[factory.entry.name])
    assert "has acknowledged our 1 request" in checked()[1]

    factory.collector.reconfigure(DENY_ADVERTISE_MASTER=factory.frontend_identity)
    schedd.submit(100)
    refused = service.wait_for("the refusal", lambda status: status.entry()["not_sent"])
    assert refused.entry()["not_sent"].startswith("publishing to Factory")
    assert refused.entry()["request"]["idle"] > 0
    assert refused.entry()["sent"]["idle"] == refused.group()["request"]["idle"] == 0
    monitor.await_metrics("no request", lambda now: now['group_requested_idle_pilots{group="main"}'] == 0)
    wait_for("the chart", lambda: monitor.json("/api/v1/history")["groups"][0]["request_idle"][-1] == 0)
    wait_for("the look-up", lambda: "publishing to Factory" in monitor.ask(
        f"/api/v1/explain?entry={factory.entry.name}&group=main").text)
    for way in ([], ["--url", f"http://{monitor.address}"]):
        told = service.command("explain", "--job", "1.0", *way).stdout
        assert ": held_back: no request is sent" in told and "asked for" not in told
    factory.stop()
    factory.rejections.clear()


def test_wasted_core_hours_reach_the_report_and_the_dashboard(lab, service, factory, schedd, tmp_path):
    monitor = Monitor()
    unused = {"entries": 'GLIDEIN_Site == "Cloud"', "max_cores": 8, "budget": {"amount": 100}}  # for the tiers' panels
    service.configure(policy="packing", tiers={"cloud": unused}, monitor={"listen": monitor.address},
                      health={"patience": "1s"})
    schedd.submit(20)
    service.start()
    add_slots(lab, factory.entry, 2, "busy", Cpus=300, **BUSY)
    add_slots(lab, factory.entry, 1, "idle", Cpus=300)
    formula = "=1+2,x"
    change_entry(factory, factory.entry, GLIDEIN_Site=formula)

    def report(*options):
        return service.command("report", "--since", "2h", *options).stdout

    def row():
        return next((row for row in json.loads(report("--json"))["rows"] if row["site"] == formula), None)

    wait_for("some use", row)
    with factory.lock:
        factory.entry.trouble = Trouble.REFUSES  # so that the table of problems has a row
    with prometheus_on(monitor, tmp_path) as query:
        for expression in (each for queries in dashboard_queries().values() for each in queries):
            assert set(re.findall(r"glidepath_(\w+)", expression)) <= documented("Metrics")
            wait_for(f"a result of {expression}", lambda: query(expression))

    service.stop()
    before = row()
    assert before["busy_core_hours"] == pytest.approx(2 * before["wasted_core_hours"])
    service.start()
    wait_for("the sum to grow", lambda: row()["idle_core_hours"] > before["idle_core_hours"])
    line = next(line for line in csv.DictReader(io.StringIO(report("--csv"))) if formula in line["site"])
    assert line["site"] == f"'{formula}" and 1.9 < float(line["unknown_hours"]) < 3
    assert formula in report() and "unknown" in report()

    # No job is behind these busy slots.
    service.stop()
    total = json.loads(report("--json"))["total"]["core_hours"]
    for by, names in ("owner", {"(unknown)", "(idle)"}), ("project", {"(unknown)", "(idle)"}), ("tier", {"(none)"}):
        lines = list(csv.DictReader(io.StringIO(report("--csv", "--by", by))))
        assert {line[by] for line in lines} == names and all(name in report("--by", by) for name in names)
        assert sum(float(line["core_hours"]) for line in lines) == pytest.approx(total, abs=0.001)
    for bad in ["--until", "2030-02-30"], ["--month", "7d"], ["--by", "owner", "--site", "A"]:
        assert service.command("report", *bad).returncode == 2
