"""A long queue is grouped by its schedd, which must never change an answer."""

import json
import time
from datetime import datetime

from arranging import configure_group, wrap_tool
from observing import await_request, republished

from sandbox.waiting import wait_for

LISTING = "-constraint (!member(unparse(JobStatus)"
EXPECTED = {"GlideinMonitorIdle": 2306, "GlideinMonitorOldIdle": 2100, "GlideinMonitorIdle_3600": 2000}


def counts_in(request):
    return {name: request.get(name) for name in EXPECTED}


def test_groups_give_the_same_counts_and_a_lost_group_is_noticed(lab, service, factory, schedd):
    schedd.submit(2000, DESIRED_Sites="SiteA,SiteB")
    schedd.submit(100)
    schedd.submit(200, 'My.Choice = "SiteA"\nMy.DESIRED_Sites = strcat(Choice, ",", ProcId % 2)')
    schedd.submit(5)
    schedd.submit(50, DESIRED_Sites="Elsewhere")
    schedd.submit(2)
    schedd.submit(30, "hold = true")
    a_day_ago = int(time.time()) - 86400
    schedd.run("condor_qedit", "1", "EnteredCurrentStatus", str(a_day_ago))
    schedd.run("condor_qedit", "2", "EnteredCurrentStatus", str(int(time.time()) - 1200))
    schedd.run("condor_qedit", "6.0", "EnteredCurrentStatus", "undefined")
    schedd.run("condor_qedit", "6.1", "RequestCpus", "{1, 2}")
    wait_for("the schedd to count its jobs", lambda: lab.pool.collector.query("Scheduler", "TotalIdleJobs > 2300"))

    calls, lose = service.folder / "calls", service.folder / "lose"
    wrap_tool(service, "condor_q", f"""echo "$*" >>{calls}
        if [[ -e {lose} && $* == *-group-by* ]]; then condor_q "$@" | sed 1d; else condor_q "$@"; fi""").inject()

    def listed_one_by_one():
        return LISTING in calls.read_text()

    service.start()
    await_request(factory, "the counts", lambda request: counts_in(request) == EXPECTED)
    service.wait_for("a warning about the odd job", lambda status: "skipped job 6.1" in str(status.warnings))
    wait_for("both ways of grouping", lambda: "(EnteredCurrentStatus)) >" in calls.read_text()
             and ' EnteredCurrentStatus "~' in calls.read_text())
    assert [counts_in(request) for request in republished(factory, 2)] == [EXPECTED] * 3
    assert not listed_one_by_one()
    jobs = service.status().json["jobs"]
    oldest = min((total["since"] for total in jobs["verdicts"] if total["count"]), key=lambda since: since["time"])
    since = datetime.fromisoformat(oldest["time"]).timestamp()
    assert jobs["count"] == 2357
    assert a_day_ago <= since <= time.time() - 3590 if oldest["or_earlier"] else since == a_day_ago

    lose.touch()
    wait_for("the queue to be read job by job", listed_one_by_one)
    assert [counts_in(request) for request in republished(factory, 2)] == [EXPECTED] * 3
    assert "is failing" not in service.log()


def test_jobs_are_listed_where_a_group_would_give_another_value(lab, service, schedd):
    schedd.submit(2000)
    schedd.submit(5, 'My.Tag = strcat("t-", GlobalJobId)')
    schedd.submit(3, "My.Waited = ServerTime - QDate\nMy.Ripe = Waited >= 0")
    wait_for("the schedd to count its jobs", lambda: lab.pool.collector.query("Scheduler", "TotalIdleJobs == 2008"))
    service.wait_until_plan_works()
    calls = service.folder / "calls"
    wrap_tool(service, "condor_q", f'echo "$*" >>{calls}; condor_q "$@"').inject()

    def read(jobs):
        calls.write_text("")
        configure_group(service, jobs=jobs)
        plan = json.loads(service.command("plan", "--json").stdout)
        return plan["groups"][0]["idle_jobs"], "listed" if LISTING in calls.read_text() else "grouped"

    wait_for("the jobs to be a second old", lambda: read("true") == (2008, "grouped"))
    assert read("Tag =!= undefined") == (5, "grouped")
    assert read("ServerTime >= QDate") == (2008, "listed")
    assert read("Ripe") == (3, "listed")
    schedd.submit(300, "universe = scheduler\nrequirements = false")  # as DAGMan's are
    assert read("true") == (2308, "grouped")
    schedd.remove_jobs("JobUniverse == 7")
    schedd.submit(1, "hold = true", JobIds="mine")
    assert read("true") == (2008, "grouped")
    for hidden in ("JobIds", "JobCount", "Id"):
        schedd.submit(1, **{hidden: 7})
        assert read("true") == (2009, "listed")
        schedd.remove_jobs(f"{hidden} =?= 7")
