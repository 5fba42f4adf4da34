"""What `jobs`, the headline and the metrics say of waiting jobs, beside what a real negotiator then does with them."""

import json
import time
from datetime import datetime

import pytest
from arranging import configure_group
from watching import Monitor, documented, fields_of

from sandbox.account import ACCOUNT
from sandbox.faults import killed
from sandbox.schedd import RUNNING
from sandbox.waiting import wait_for


def jobs_of(service, *flags):
    told = service.command("jobs", "--json", *flags)
    return json.loads(told.stdout) if told.returncode == 0 else {"rows": None}


def await_verdicts(service, **counts):
    def probe():
        jobs = jobs_of(service)
        totals = {total["verdict"]: total["count"] for total in jobs.get("verdicts", []) if total["count"]}
        return totals == counts and jobs["rows"] is not None and jobs

    return wait_for(f"the verdicts {counts}", probe)


@pytest.mark.lab(schedds=2)
@pytest.mark.threads
def test_jobs_get_the_verdicts_that_a_real_pilot_and_negotiator_bear_out(lab, service, factory, schedd):
    monitor = Monitor()
    service.configure(policy="packing", monitor={"listen": monitor.address},
                      tiers={"paid": {"entries": True, "price": 2.5}})
    configure_group(service, running_glideins_per_entry={"max": 1})
    a_day_ago = int(time.time()) - 86400
    schedd.submit(5, "requirements = TARGET.HAS_MATLAB")
    schedd.run("condor_qedit", "1", "EnteredCurrentStatus", str(a_day_ago))
    factory.entry.capacity = 1
    service.start()

    # No negotiator runs yet, so the pilot stays free.
    await_verdicts(service, nowhere=5)
    schedd.submit(3, "request_memory = 32", ProjectName="=Dark (matter)")
    jobs = await_verdicts(service, nowhere=5, held_back=2, slot_free=1)
    nowhere, held_back, _ = jobs["rows"]
    assert (nowhere["why"], nowhere["owner"]) == ("`TARGET.HAS_MATLAB` does not hold at SiteA", ACCOUNT.pw_name)
    assert datetime.fromisoformat(nowhere["since"]["time"]).timestamp() == a_day_ago
    assert not nowhere["since"]["or_earlier"] and nowhere["example"]["id"].startswith("1.")
    assert "running_glideins_per_entry" in held_back["why"]
    assert {field for field in fields_of(jobs) if field.startswith("rows")} == documented("`jobs --json`", "verdicts")

    lab.pool.start_negotiator()
    assert [job["ClusterId"] for job in wait_for("a job to run", lambda: schedd.jobs(RUNNING))] == [2]
    rows = await_verdicts(service, nowhere=5, held_back=2)["rows"]
    requests = service.wait_for("the headline", lambda status: status.json["jobs"]["count"] == 7).json["requests"]
    assert (requests["state"], requests["summary"]) == ("unserved", "7 waiting jobs will get no pilot as things stand")
    assert all("5 nowhere" in (text := service.command(command).stdout) and "HAS_MATLAB" in text
               for command in ("jobs", "status"))
    slot_free, nowhere = (f'jobs_waiting{{group="main",verdict="{verdict}"}}' for verdict in ("slot_free", "nowhere"))
    assert monitor.await_metrics("the same in the metrics", lambda now: now.get(slot_free) == 0)[nowhere] == 5
    wait_for("the same rows", lambda: monitor.json(f"/api/v1/jobs?owner={ACCOUNT.pw_name}")["rows"] == rows)
    assert jobs_of(service, "--owner", "nobody-else")["rows"] == []
    assert service.command("jobs", "--owner", "").returncode == 2

    def busy(by):
        rows = json.loads(service.command("report", "--json", "--by", by).stdout)["rows"]
        return {row[by]: row for row in rows if row["busy_core_hours"] > 0}

    wait_for("the job's hours", lambda: ACCOUNT.pw_name in busy("owner") and "=Dark (matter)" in busy("project"))
    assert "\"'=Dark (matter)\"" in service.command("report", "--csv", "--by", "project").stdout
    paid = busy("tier")["paid"]
    assert paid["cost"] == pytest.approx(2.5 * paid["core_hours"])  # The pilot has one core.

    # The other schedd still answers, and has no job.
    killed("schedd", schedd).inject()
    assert service.command("ignore", schedd.name, "--for", "1h").returncode == 0
    jobs = await_verdicts(service, unknown=7)
    assert (jobs["complete"], jobs["unseen_schedds"]) == (False, [schedd.name])
    for status in service.watch():
        assert status.json["requests"]["state"] == "impaired"
    assert "Waiting jobs: unknown" in service.command("jobs", "--owner", "nobody-else").stdout
