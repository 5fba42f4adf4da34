"""How long jobs wait, as measured at a real schedd with a real negotiator and startd."""

import csv
import io
import json
import time

import pytest
from watching import Monitor, dashboard_queries, prometheus_on

from sandbox.ads import parse_ads
from sandbox.schedd import IDLE, RUNNING
from sandbox.waiting import wait_for

PLAIN, EVICTED, HELD, MISDATED = 1, 2, 3, 4
SLACK = 2.5  # Seconds. The schedd ends a run and marks the job idle in two steps.


def test_measured_waits_are_those_in_the_ads_of_the_jobs(lab, service, schedd, tmp_path):
    monitor = Monitor()
    # Only the test begins a cycle, so that it knows which starts each has seen.
    service.configure(interval="9m", monitor={"listen": monitor.address}, groups={"none": {"jobs": "JobUniverse == 7"}})

    def ads(cluster):
        return parse_ads(schedd.run("condor_q", str(cluster), "-long", "-attributes",
                                    "JobStatus,QDate,EnteredCurrentStatus,JobCurrentStartDate,NumJobStarts"))

    def report(*options):
        return service.command("report", "--since", "1h", *options).stdout

    def waits(condition, group="main"):
        def read():
            service.run_cycle()
            rows = [row for row in json.loads(report("--json"))["waits"] if row["group"] == group]
            return rows and rows[0]["jobs_started"] is not None and condition(rows[0]) and rows[0]
        return wait_for("the report to have the waits", read)

    def evict_and_start_again():
        """Returns how long the job waited in between. A startd with no procd may crash as it kills a job, so that one
        runs no other, and the job goes to another."""
        schedd.run("condor_qedit", str(EVICTED), "Wanted", '"none"')
        schedd.run("condor_vacate_job", "-fast", str(EVICTED))
        (idle,) = wait_for("the eviction", lambda: [ad for ad in ads(EVICTED) if ad["JobStatus"] == IDLE])
        wait_for("the job to have waited", lambda: time.time() > idle["EnteredCurrentStatus"] + 3)
        schedd.run("condor_qedit", str(EVICTED), "Wanted", '"second"')
        (again,) = wait_for("the second start", lambda: [ad for ad in ads(EVICTED) if ad["JobStatus"] == RUNNING])
        return again["JobCurrentStartDate"] - idle["EnteredCurrentStatus"]

    schedd.submit(2)
    schedd.submit(1, Wanted="first")
    schedd.submit(1, "hold = true")
    schedd.submit(1)
    schedd.submit(7, "requirements = false")
    schedd.run("condor_qedit", f"{PLAIN}.1", "QDate", str(int(time.time()) - 1000))
    schedd.run("condor_qedit", str(MISDATED), "QDate", 'size(split("long ago"))')
    service.start()
    assert waits(lambda row: row["idle_job_hours"] > 0)["mean_wait_seconds"] is None

    schedd.run("condor_release", str(HELD))
    lab.pool.start_negotiator()
    for node, cores, wanted in ("node", "4", "undefined"), ("first", "1", '"first"'), ("second", "1", '"second"'):
        lab.pool.start_startd(node, {"NUM_CPUS": cores, "MEMORY": "1000", "START": f"TARGET.Wanted =?= {wanted}",
                                     "UPDATE_INTERVAL": "2"})
    wait_for("five jobs to run", lambda: len(schedd.jobs(RUNNING)) == 5)
    expected = [ad["JobCurrentStartDate"] - ad["QDate"] for ad in ads(PLAIN) + ads(EVICTED)]
    assert waits(lambda row: row["jobs_started"] >= 5)["jobs_measured"] == 3

    # A restart counts no running job again. The second wait of a job begins with its eviction.
    service.stop()
    service.start()
    before = json.loads(report("--json"))["waits"][0]["idle_job_hours"]
    waits(lambda row: row["idle_job_hours"] > before)
    with prometheus_on(monitor, tmp_path) as query:
        wait_for("a scrape", lambda: query("glidepath_job_starts_total"))
        expected.append(evict_and_start_again())
        row = waits(lambda row: row["jobs_started"] >= 6)
        (panel,) = dashboard_queries()["Mean wait"]
        (mean,) = wait_for("the dashboard's mean", lambda: query(f"{panel} > 0"))
        assert float(mean["value"][1]) == pytest.approx(expected[-1], abs=SLACK)
    assert (row["jobs_started"], row["jobs_measured"]) == (6, 4)
    assert row["mean_wait_seconds"] * 4 == pytest.approx(sum(expected), abs=SLACK)
    assert max(expected) <= row["p95_wait_seconds"] <= max(expected) * 9 / 8
    assert sorted(expected)[1] - SLACK <= row["median_wait_seconds"] <= sorted(expected)[1] * 9 / 8 + SLACK
    assert waits(lambda row: True, "none")["jobs_started"] == 0

    main = '{group="main"}'
    metrics = monitor.await_metrics("the second start", lambda now: now.get(f"job_starts_total{main}") == 1)
    assert metrics[f"job_wait_seconds_sum{main}"] == pytest.approx(expected[-1], abs=SLACK)
    assert metrics['job_wait_seconds_bucket{group="main",le="120"}'] == metrics[f"job_wait_seconds_count{main}"] == 1

    service.stop()
    row = json.loads(report("--json"))["waits"][0]
    period = json.loads(report("--json", "--by", "hour"))
    seen = period["known_seconds"] + period["unknown_seconds"] - period["waits"][0]["jobs_unknown_hours"] * 3600
    assert 7 <= round(row["idle_job_hours"] * 3600) / round(seen) <= 12
    lines = [line for line in csv.DictReader(io.StringIO(report("--csv", "--by", "day"))) if line["group"] == "main"]
    assert sum(int(line["jobs_started"] or 0) for line in lines) == 6
    assert "jobs_started" not in report("--csv") + report("--csv", "--by", "day", "--site", "SiteA")
    assert [line.split()[1] for line in report().splitlines() if line.startswith("main")] == ["6"]
