"""A workload in real daemons."""

import time
from collections.abc import Iterator

from sandbox.account import ACCOUNT, write_file
from sandbox.ads import literal
from sandbox.lab import Lab
from sandbox.standin.factory import FACTORY_USER
from sandbox.waiting import wait_for

from .workload import Workload

# The sandbox turns these off to spare its small queries a fork. These are HTCondor's defaults.
AS_IN_PRODUCTION = {"COLLECTOR_QUERY_WORKERS": "4", "SCHEDD_QUERY_WORKERS": "8", "SCHEDD_INTERVAL": "300"}


def load(lab: Lab, workload: Workload) -> None:
    """The stand-in Factory stops, leaving only its collector, so that nothing else runs during a cycle."""
    lab.factory.pause()
    schedd = lab.pool.schedds[0]
    schedd.kill()
    for collector in (lab.pool.collector, lab.factory.collector):
        collector.restart(**AS_IN_PRODUCTION)
    write_file(schedd.folder / "spool" / "job_queue.log", "".join(_queue_log(workload, schedd.name)))
    schedd.restart(**AS_IN_PRODUCTION)

    lab.pool.advertise_slots(workload.slot_ads(lab.factory))
    offers = [lab.factory.global_ad(), *workload.entry_ads(lab.factory)]
    lab.factory.collector.advertise("UPDATE_AD_GENERIC", offers, user=FACTORY_USER)
    wait_for("the schedd to report its jobs",
             lambda: lab.pool.collector.query("Scheduler", f"TotalIdleJobs == {workload.jobs}"), poll=0.5)
    lab.pool.wait_until_listed()


def configure(lab: Lab, workload: Workload) -> None:
    lab.factory.collector.advertise("UPDATE_LICENSE_AD", workload.client_ads(lab.factory), user=FACTORY_USER)
    workload.configure(lab.service.config)
    lab.service.configure()
    lab.service.wait_until_plan_works()


def _queue_log(workload: Workload, schedd: str) -> Iterator[str]:
    """A schedd starts from its log in seconds, where submitting the jobs would take a minute."""
    def ad(key: str, **attributes: object) -> Iterator[str]:
        yield f"101 {key} Job Machine\n"
        yield from (f"103 {key} {name} {literal(value)}\n" for name, value in attributes.items())

    now = int(time.time())
    batches = list(workload.batches())
    yield from ad("0.0", NextClusterNum=len(batches) + 1)
    for batch in batches:
        since = now - batch.wait
        yield from ad(f"0{batch.cluster}.-1", ClusterId=batch.cluster, Owner=ACCOUNT.pw_name,
                      User=f"{ACCOUNT.pw_name}@lab", Cmd="/usr/bin/true", Iwd="/tmp", QDate=since,
                      EnteredCurrentStatus=since, JobPrio=0, ImageSize=1, RequestMemory=2000, RequestDisk=1,
                      MinHosts=1, MaxHosts=1, CurrentHosts=0, Requirements=False, **batch.attributes)
        for process in range(batch.count):
            job = f"{batch.cluster}.{process}"
            yield from ad(job, ProcId=process, JobStatus=1, GlobalJobId=f"{schedd}#{job}#{since}")
