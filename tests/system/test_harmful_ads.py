"""Ads that would crash, stall or bloat a daemon, one of HTCondor's tools, or us. Each costs only itself."""

import json
import re
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from arranging import add_slots, configure_group
from harming import ACCOMPLICES, ENDLESS, ENDLESS_AD, HARMFUL, LONG_SUM, SLOW_AD, SLOW_CHAIN, SLOW_EVAL
from observing import await_idle_jobs, await_removal, await_revocation

from sandbox.ads import Expression
from sandbox.lab import PILOT_SCITOKEN
from sandbox.service import Status
from sandbox.standin.factory import FACTORY_USER, OTHER_USER
from sandbox.standin.python_frontend import StandInPythonFrontend
from sandbox.waiting import wait_for

pytestmark = pytest.mark.usefixtures("no_daemon_is_harmed")

MEGABYTE = {"B0": "x" * 1024, **{f"B{n + 1}": Expression(f"strcat(B{n}, B{n})") for n in range(10)}}
USUAL_MEMORY = "ifThenElse(MemoryUsage =!= undefined, MemoryUsage, (ImageSize + 1023) / 1024)"


def megabytes(service, kind):
    return int(re.search(rf"{kind}:\s*(\d+) kB", Path(f"/proc/{service.pid}/status").read_text())[1]) >> 10


def await_skipped(service, name):
    return service.wait_for(f"{name} to be named", lambda status: any(name in line for line in status.warnings))


def plan(service):
    """One cycle, which has no earlier one to learn from."""
    status = Status(service.command("plan", "--json").stdout)
    assert status.failing == []
    return status


def skipped_jobs(status):
    """How many jobs the warnings count for each set of unreadable attributes."""
    found = re.findall(r"skipped job .*: cannot read its (.+?)(?:, and likewise (\d+) more)?$",
                       "\n".join(status.warnings), re.MULTILINE)
    assert found, status.warnings
    return {names: 1 + int(more or 0) for names, more in found}


def test_each_harmful_job_costs_only_itself(service, factory, schedd, deaths):
    schedd.submit(5)
    sound = ['eval("\\"SiteA\\"")', 'ifThenElse(regexp("^(Site|x)A", Site), Site, "B")', 'strcat(MY.Site, ",B")',
             'split("SiteA B")[0]', '"SiteA,Old (closed) example.org"']
    for value in sound:
        schedd.submit(1, Site="SiteA", DESIRED_Sites=Expression(value))
    schedd.submit(len(HARMFUL) + 2, **ACCOMPLICES)  # of which the last stays sound
    for job, value in enumerate(HARMFUL):
        schedd.run("condor_qedit", f"7.{job}", "DESIRED_Sites", value)
    schedd.run("condor_qedit", f"7.{len(HARMFUL)}", "DESIRED_Sites", """'"'(A50).'"'""")  # prints as a string
    schedd.submit(1, DESIRED_Sites="x" * 10**7)

    status = plan(service)
    assert status.entry()["idle_jobs"] == 5 + len(sound) + 1
    assert skipped_jobs(status) == {"DESIRED_Sites": len(HARMFUL) + 2}
    assert schedd.name not in str([each for each in json.loads(service.command("check", "--json").stdout)["checks"]
                                   if each["result"] == "failed"])
    StandInPythonFrontend(factory, service.folder / PILOT_SCITOKEN).publish({"SiteA": (20, 6, 24)})
    assert json.loads(service.command("compare", "--json").stdout)["failures"] == []
    assert deaths.read_text() == ""


@pytest.mark.parametrize("sound", [5, 2100], ids=["listed", "grouped"])
def test_attributes_that_every_read_asks_for(lab, service, schedd, deaths, sound):
    attributes = ["EnteredCurrentStatus", "RemoteHost", "ServerTime", "JobStatus", "JobUniverse", "self", "MY",
                  "QDate", "NumHolds", "JobLastStartDate", "LastRemoteWallClockTime"]
    schedd.submit(sound)
    schedd.submit(len(attributes), **SLOW_CHAIN, Later=1)
    for job, attribute in enumerate(attributes):
        # The schedd evaluates some of these when they are set, and this must pass then.
        schedd.run("condor_qedit", f"2.{job}", attribute, "Later" if attribute != "JobUniverse" else "4 + Later")
    schedd.run("condor_qedit", "2", "Later", "ifThenElse(true, 1, A50)")  # cheap to evaluate, endless to follow
    schedd.submit(1, JobIds="mine", DESIRED_Sites=Expression(SLOW_AD))
    wait_for("the schedd to count its jobs", lambda: lab.pool.collector.query("Scheduler", f"TotalIdleJobs > {sound}"))

    status = plan(service)
    assert status.entry()["idle_jobs"] == sound + 8
    assert skipped_jobs(status).items() > {"JobStatus": 1, "JobUniverse": 1, "DESIRED_Sites": 1}.items()
    assert deaths.read_text() == ""


def test_scattered_bad_jobs_leave_the_sound_ones_their_values(lab, service, schedd, deaths):
    configure_group(service, jobs="RequestMemory > 0")
    schedd.submit(1500, f"request_memory = {USUAL_MEMORY}")
    schedd.submit(100, "request_memory = max({MemoryUsage ?: 0, 1000}) * (1 + NumJobStarts)")
    schedd.submit(800, "request_memory = 16", **ENDLESS)
    schedd.run("condor_qedit", "-constraint", "ClusterId == 3 && ProcId % 2 == 1", "RequestMemory",
               "ifThenElse(true, 16, member(1, A))")
    wait_for("the schedd to count its jobs", lambda: lab.pool.collector.query("Scheduler", "TotalIdleJobs == 2400"))
    status = plan(service)
    assert status.entry()["idle_jobs"] == 2000
    assert skipped_jobs(status) == {"RequestMemory": 400}
    assert deaths.read_text() == ""


def test_trickle_of_bad_jobs_blinds_nothing(service, factory, schedd, deaths):
    schedd.submit(9)
    service.start()
    await_removal(factory)
    stop = threading.Event()

    def trickle():
        while not stop.is_set():
            for value in (SLOW_EVAL, SLOW_AD):
                schedd.submit(1, DESIRED_Sites=Expression(value))
                stop.wait(0.2)

    with ThreadPoolExecutor() as pool:
        submitting = pool.submit(trickle)
        try:
            await_skipped(service, "DESIRED_Sites")
            await_revocation(factory)
            schedd.submit(3)
            assert await_idle_jobs(factory, 12)["ReqIdleGlideins"] > 0
            assert "its DESIRED_Sites" in " ".join(service.command("explain", "--job", "2.0").stdout.split())
        finally:
            stop.set()
        submitting.result()
    assert deaths.read_text() == "" and "is failing" not in service.log()

    schedd.remove_jobs("unparse(DESIRED_Sites) != \"\" && ClusterId > 2")
    schedd.run("condor_qedit", "2.0", "DESIRED_Sites", '"SiteA"')
    await_idle_jobs(factory, 13)
    await_removal(factory)


def test_submits_of_gigabytes_beside_a_long_queue(service, schedd, deaths):
    schedd.submit(2000)
    schedd.submit(20, "My.DESIRED_Sites = strcat(B10, ProcId)", **MEGABYTE)
    # The schedd makes these jobs itself, and they share the one long value in their cluster's ad.
    schedd.submit(1000, "max_materialize = 1000", DESIRED_Sites=Expression("Long"), Long="x" * 5 * 10**6)
    wait_for("the jobs to be made", lambda: len(schedd.jobs()) == 3020)
    schedd.submit(1, "hold = true", Id=Expression("member(1, A)"), **ENDLESS)
    status = plan(service)
    assert status.entry()["idle_jobs"] == 2000
    skipped = skipped_jobs(status)  # A slow machine may leave further attributes of theirs unread.
    assert sum(skipped.values()) == 1020 and all("DESIRED_Sites" in names for names in skipped)
    assert deaths.read_text() == ""


def test_jobs_that_htcondor_cannot_print_or_parse(service, factory, schedd, deaths):
    schedd.restart()  # With its workers for certain, since one job crashes whichever process prints it.
    schedd.submit(8)
    schedd.run("condor_qedit", "1.2", "DESIRED_Sites", "+".join(["1"] * 60000))
    schedd.run("condor_qedit", "1.5", "DESIRED_Sites", "'('(1)")
    service.start()
    await_idle_jobs(factory, 6)
    await_skipped(service, "job 1.2")
    await_revocation(factory)
    assert deaths.read_text() != ""

    schedd.run("condor_qedit", "1.5", "DESIRED_Sites", '"SiteA"')
    await_idle_jobs(factory, 7)
    before = deaths.read_text()
    schedd.submit(1)
    await_idle_jobs(factory, 8)
    assert deaths.read_text() == before, "the job that crashes a worker is not screened again"


@pytest.mark.parametrize("room", [30, 130], ids=["to_receive", "to_parse"])
def test_reply_that_there_is_no_memory_for(service, factory, schedd, room):
    if b"__asan_init" in Path(service.binary).read_bytes():
        pytest.skip("ASan ends a program whose allocation fails; `./dev test versions` runs this")
    service.start()
    await_removal(factory)
    before = resource.prlimit(service.pid, resource.RLIMIT_DATA)
    resource.prlimit(service.pid, resource.RLIMIT_DATA, ((megabytes(service, "VmData") + room) << 20, before[1]))
    schedd.submit(1700, "My.DESIRED_Sites = strcat(B5, ProcId)", **MEGABYTE)
    service.wait_for("the schedd to fail, or the jobs to be skipped",
                     lambda status: status.failure("schedd") or "skipped job" in str(status.warnings))
    await_revocation(factory)

    schedd.run("condor_rm", "-all")
    await_removal(factory)


def test_lists_that_we_would_have_to_evaluate(service, factory, schedd):
    configure_group(service, match="member(entry.GLIDEIN_Site, job.DESIRED_Sites)")
    schedd.submit(3, DESIRED_Sites=Expression('{"SiteA"}'))
    for item in (ENDLESS_AD, SLOW_EVAL):
        schedd.submit(1, DESIRED_Sites=Expression(f"{{{item}}}"))
    service.start()
    await_skipped(service, "DESIRED_Sites")
    assert await_idle_jobs(factory, 3)["ReqIdleGlideins"] > 0
    await_revocation(factory)


def test_each_harmful_slot_costs_only_itself(lab, service, factory, schedd, deaths):
    schedd.submit(30)
    service.start()
    add_slots(lab, factory.entry, 400, prefix='odd"\\', **ENDLESS, Memory=Expression("member(1, A)"))
    for n, value in enumerate(HARMFUL):
        add_slots(lab, factory.entry, 1, prefix=f"odd{n}-", **ACCOMPLICES, Cpus=Expression(value))
    for attribute in ("PartitionableSlot", "State", "SlotType", "GLIDEIN_Entry_Name"):
        add_slots(lab, factory.entry, 1, prefix=f"odd{attribute}", **{attribute: Expression(SLOW_AD)})
    for attribute, value in (("Name", '"odd"'), ("MyType", '"Machine"')):  # which the collector evaluates once
        add_slots(lab, factory.entry, 1, prefix="oddType", **SLOW_CHAIN,
                  **{attribute: Expression(f"ifThenElse(true, {value}, A50)")})
    add_slots(lab, factory.entry, 1, prefix="oddDynamic", SlotType="Dynamic", Cpus=Expression(SLOW_AD))
    lab.pool.collector.advertise("UPDATE_COLLECTOR_AD", [{
        "MyType": "Collector", "Name": "odd", "MyAddress": "<127.0.0.1:9>", **ACCOMPLICES,
        "StatsLifetime": Expression("E")}])
    add_slots(lab, factory.entry, 1)
    add_slots(lab, factory.entry, 1, prefix="computed", Cpus=Expression("Cores / 2"), Cores=2)

    status = plan(service)
    assert status.entry()["slots"] == 2 and "skipped slot" in str(status.warnings)
    await_skipped(service, "slot1@odd")
    await_revocation(factory)
    assert deaths.read_text() == ""
    lab.pool.remove_slots('regexp("odd", Name)')
    await_removal(factory)


def test_harmful_attribute_of_a_schedds_ad_leaves_it_readable(lab, service, schedd, deaths):
    schedd.submit(3)
    (ad,) = lab.pool.collector.query("Scheduler")
    schedd.restart(CURB_MATCHMAKING=f"true ? false : {SLOW_AD}")
    lab.pool.collector.advertise("UPDATE_SCHEDD_AD", [{
        **{name: ad[name] for name in ("MyType", "MyAddress")}, "Name": "odd@lab",
        "TotalIdleJobs": Expression(SLOW_AD)}])
    wait_for("its new ad", lambda: lab.pool.collector.query("Scheduler", "size(unparse(CurbMatchmaking)) > 500"))
    assert plan(service).entry()["idle_jobs"] == 3
    assert deaths.read_text() == ""


def test_ads_of_another_customer_and_of_the_factory_itself(service, factory, schedd):
    harm = [Expression(text) for text in ("member(1, A)", SLOW_AD, "E", LONG_SUM)]
    entry = {**factory.entry_ad(factory.entry), **ENDLESS}
    ours = {"FrontendName": "myvo", "ReqClientName": "myvo.main", "GlidepathSentAs": factory.frontend_identity}
    schedd.submit(3)
    with factory.lock:  # The stand-in Factory would not survive these ads.
        factory.collector.advertise("UPDATE_AD_GENERIC", [{**entry, "B": harm[0], "C": harm[1]}], user=FACTORY_USER)
        factory.collector.advertise("UPDATE_MASTER_AD", [
            {"MyType": "Other", "Name": f"{kind}{n}{name}", "GlideinMyType": kind, **ours, **ACCOMPLICES, name: value}
            for kind in ("glidefactory", "glidefactoryclient", "glideclient") for n, value in enumerate(harm[:3])
            for name in ("B", "GlideinMyType", "ReqGlidein", "GlidepathPublication", *ours)
        ] + [{**entry, "Name": "Long@v1@standin1", "B": harm[3]}], user=OTHER_USER)
        service.start()
        await_idle_jobs(factory, 3)
        await_removal(factory)
        wait_for("the sender to be named", lambda: f"{OTHER_USER}@standin1" in service.log())
        service.stop()
        assert factory.requests() == []
        factory.collector.invalidate("INVALIDATE_MASTER_ADS", "Other")
