"""A workload in real daemons."""

import itertools
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from sandbox.lab import Lab
from sandbox.schedd import IDLE, RUNNING, QueuedCluster, Schedd
from sandbox.standin.factory import FACTORY_USER
from sandbox.waiting import wait_for

from .workload import Cluster, Slot, Workload

HELD = 5

# The sandbox turns these off to spare its small queries a fork. These are HTCondor's defaults.
AS_IN_PRODUCTION = {"COLLECTOR_QUERY_WORKERS": "4", "SCHEDD_QUERY_WORKERS": "8", "SCHEDD_INTERVAL": "300",
                    "SCHEDD_MIN_INTERVAL": "5", "MAX_JOBS_RUNNING": "100000"}


class RealPool:
    """The stand-in Factory stops, leaving only its collector, so that nothing else runs during a cycle."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.schedds: list[Schedd] = []
        self._loaded: dict[str, object] = {}
        self._turn = 0
        self._began = int(time.time())
        lab.factory.pause()

    def load(self, workload: Workload) -> None:
        """Keeps what this workload has in common with the last."""
        self.workload = w = workload
        if self._turn:
            self.change()
        self._renew(self._load_slots, w.slots, w.entries, w.groups, w.whole_slot_ads)
        self._renew(self._load_jobs, w.jobs, w.shapes, w.entries, w.schedds, w.running)
        self._load_factory()
        wait_for("the schedds to report their jobs", lambda: self._idle_jobs() == workload.jobs, timeout=600, poll=1)
        workload.configure(self.lab.service.config)
        self.lab.service.configure(pool={"schedds": [schedd.name for schedd in self.schedds]})

    def change(self) -> None:
        """Some jobs leave and others come, and with the slots at their sites that changes their requests."""
        def change_jobs(schedd: Schedd) -> None:
            schedd.run("condor_hold", "-constraint", f"Turn =?= {1 - self._turn}")
            schedd.run("condor_release", "-constraint", f"Turn =?= {self._turn}")

        self._turn = 1 - self._turn
        _side_by_side(change_jobs, self.schedds)
        self._advertise(self.workload.changing_slots())

    def _idle_jobs(self) -> int:
        pool = self.lab.pool
        counts = pool.domain.run("condor_status", "-pool", pool.collector.address, "-schedd", "-af", "TotalIdleJobs")
        return sum(map(int, counts.split()))

    def _renew(self, load: Callable[[], None], *depends_on: object) -> None:
        if self._loaded.get(load.__name__) != depends_on:
            load()
            self._loaded[load.__name__] = depends_on

    def _load_slots(self) -> None:
        self.lab.pool.collector.restart(**AS_IN_PRODUCTION, CLASSAD_LIFETIME="86400")
        for schedd in self.schedds:
            schedd.reconfigure()  # so that it reports again at once
        self._advertise(self.workload.all_slots())

    def _advertise(self, slots: Iterable[Slot]) -> None:
        def send(some: tuple[Slot, ...]) -> None:
            text = "\n".join(self.workload.slot_ad(slot, self.lab.factory, self._turn, self._began) for slot in some)
            self.lab.pool.collector.advertise_text("UPDATE_STARTD_AD", text)

        _side_by_side(send, itertools.batched(slots, 1000))

    def _load_jobs(self) -> None:
        pool, clusters = self.lab.pool, list(self.workload.clusters())
        for schedd in pool.schedds:
            schedd.kill()
        pool.collector.invalidate("INVALIDATE_SCHEDD_ADS", "Scheduler")
        while len(pool.schedds) < self.workload.schedds:
            pool.add_schedd()
        self.schedds = pool.schedds[:self.workload.schedds]
        for number, schedd in enumerate(self.schedds):
            schedd.write_queue([_queued(cluster) for cluster in clusters[number::len(self.schedds)]])
            schedd.restart(**AS_IN_PRODUCTION)

    def _load_factory(self) -> None:
        factory = self.lab.factory
        factory.collector.restart(**AS_IN_PRODUCTION)
        offers = [factory.global_ad(), *self.workload.entry_ads(factory)]
        for command, ads in (("UPDATE_AD_GENERIC", offers), ("UPDATE_LICENSE_AD", self.workload.client_ads(factory))):
            for some in itertools.batched(ads, 1000):
                factory.collector.advertise(command, some, user=FACTORY_USER)


def _side_by_side[T](work: Callable[[T], None], items: Iterable[T]) -> None:
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(work, items))


def _queued(cluster: Cluster) -> QueuedCluster:
    def job(process: int) -> dict[str, object]:
        # No two jobs of a shape came in one second, and none grows into another range of ages during a run.
        waited = process + (0 if cluster.turn is not None else 601 if process % 5 == 0 else 7200)
        state: dict[str, object] = {"JobStatus": HELD if cluster.turn else IDLE}
        if cluster.hosts:
            state = {"JobStatus": RUNNING, "RemoteHost": cluster.hosts[process]}
        return {"EnteredCurrentStatus": now - waited, **state}

    now = int(time.time())
    own: dict[str, object] = {} if cluster.turn is None else {"Turn": cluster.turn}
    if cluster.hosts:
        own["Managed"] = "External"  # or the schedd would look for the job's shadow, and make it idle
    return {**cluster.attributes, **own}, [job(process) for process in range(cluster.count)]
