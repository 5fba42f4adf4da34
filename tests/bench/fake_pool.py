"""A workload in the tables that the fakes of HTCondor's tools (fake_tools.cpp) print from."""

import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from sandbox.ads import literal
from sandbox.lab import Lab
from sandbox.standin.factory import Attributes

from .workload import WAITS, Batch, Workload

PROGRAM = Path(__file__).parents[2] / "build" / "release" / "tests" / "fake-tools"


def load(lab: Lab, workload: Workload) -> None:
    """Points the lab's service at the fakes. It then speaks to none of the lab's daemons."""
    lab.factory.pause()
    folder = lab.folder / "fakes"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for tool in ("condor_q", "condor_status", "condor_advertise"):
        shutil.copy(PROGRAM, folder / tool)

    now = int(time.time())
    (folder / "now").write_text(str(now))
    _write(folder / "collector", [{"MyType": "Collector", "StatsLastUpdateTime": now, "StatsLifetime": 3600}])
    _write(folder / "slots", workload.slot_ads(lab.factory))
    signed = {"AuthenticatedIdentity": lab.factory.identity}
    _write(folder / "dealings", ({**ad, **signed} for ad in workload.client_ads(lab.factory)))
    offers = ({**ad, **signed} for ad in (lab.factory.global_ad(), *workload.entry_ads(lab.factory)))
    (folder / "offers").write_text(
        "".join("[" + "; ".join(f"{name} = {literal(value)}" for name, value in ad.items()) + "]\n" for ad in offers))

    schedds = [f"schedd{n}" for n in range(workload.schedds)]
    _write(folder / "schedds", ({"MyType": "Scheduler", "Name": name, "MyAddress": f"<{name}>",
                                 "CondorVersion": "$CondorVersion: fake $"} for name in schedds))
    batches = list(workload.batches())
    for number, name in enumerate(schedds):
        _write_queue(folder, name, batches[number::len(schedds)], now)

    workload.configure(lab.service.config)
    lab.service.configure(pool={"schedds": schedds})
    lab.service.environment["PATH"] = f"{folder}:{os.environ['PATH']}"


def _write_queue(folder: Path, schedd: str, batches: list[Batch], now: int) -> None:
    idle = [batch for batch in batches if not batch.hosts]
    running = [batch for batch in batches if batch.hosts]
    _write(folder / f"{schedd}.ad",
           [{"Name": schedd, "TotalIdleJobs": sum(batch.count for batch in idle), "MyCurrentTime": now}])
    for wait, at_least in zip(WAITS, (3600, 600, 0)):
        _write(folder / f"{schedd}.groups.{at_least}",
               ({"JobCount": batch.count, "JobIds": f"{batch.cluster}.0", "EnteredCurrentStatus": now - wait,
                 "string(self)": str(batch.attributes), **batch.attributes}
                for batch in idle if batch.wait == wait))
    for table, some in (("all", batches), ("running", running), ("idle", idle)):
        (folder / f"{schedd}.{table}.count").write_text(str(sum(batch.count for batch in some)))
    for table, some in (("all", batches), ("running", running)):
        with open(folder / f"{schedd}.{table}", "w") as file:
            for batch in some:
                shared = {"ClusterId": batch.cluster, "JobStatus": 2 if batch.hosts else 1, "ServerTime": now,
                          "EnteredCurrentStatus": now - batch.wait, **batch.attributes}
                if batch is some[0]:
                    file.write("\t".join(["ProcId", "RemoteHost", *shared]) + "\n")
                cells = _cells(shared)
                hosts = [literal(host) for host in batch.hosts] or ["undefined"] * batch.count
                file.writelines(f"{process}\t{host}\t{cells}" for process, host in enumerate(hosts))


def _cells(ad: Attributes) -> str:
    return "\t".join(str(value).lower() if isinstance(value, bool) else literal(value) for value in ad.values()) + "\n"


def _write(path: Path, ads: Iterable[Attributes]) -> None:
    with open(path, "w") as file:
        for number, ad in enumerate(ads):
            if number == 0:
                file.write("\t".join(ad) + "\n")
            file.write(_cells(ad))
