"""Generated pools: the jobs, slots and entries that a benchmark loads into real daemons."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sandbox.ads import Expression, format_ads
from sandbox.service import Json
from sandbox.standin.entry import Entry
from sandbox.standin.factory import Attributes, StandInFactory

SLOTS_PER_PILOT = 5
SITES_PER_JOB = 20
OWNERS = 300
CHANGING_SHARE = 20  # one in so many jobs, slots and entries changes between cycles
SLOT_ATTRIBUTES = 276  # as in a GlideinWMS pilot's ad

MATCH = 'stringListMember(entry.GLIDEIN_Site, job.DESIRED_Sites, ",")'
PYTHON_MATCH = 'glidein["attrs"]["GLIDEIN_Site"] in job["DESIRED_Sites"].split(",")'


@dataclass(frozen=True)
class Cluster:
    """Jobs that differ only in their ids, their ages and, if they run, their slots."""

    count: int
    attributes: Attributes
    turn: int | None = None  # 0 or 1: the jobs are idle in every second cycle, and held in the others
    hosts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Slot:
    name: str
    site: str
    group: str
    partitionable: bool


@dataclass(frozen=True)
class Workload:
    jobs: int = 100_000  # idle ones
    shapes: int = 2_000
    slots: int = 30_000
    entries: int = 500
    groups: int = 1
    schedds: int = 1
    running: bool = False  # whether each busy slot's job is in a queue too
    whole_slot_ads: bool = True  # what no query asks for costs only the collector, and takes long to load
    policy: str = "classic"
    interval: int = 60  # seconds; a cycle is measured only if it ends before the next is due

    @cached_property
    def sites(self) -> list[str]:
        return [f"Site_{n:04}" for n in range(self.entries)]

    @cached_property
    def changing_sites(self) -> list[str]:
        return self.sites[:max(1, self.entries // CHANGING_SHARE)]

    def group_names(self) -> list[str]:
        return [f"group{n}" for n in range(self.groups)]

    def configure(self, config: Json) -> None:
        """Every group selects the same jobs and entries, and no limit on totals is reached."""
        entries = 'stringListMember("MYVO", GLIDEIN_Supported_VOs)'
        no_limit = {"max": 2_000_000, "curb": 1_000_000}
        config["groups"] = {name: {"jobs": "JobUniverse == 5", "entries": entries, "match": MATCH,
                                   "running_glideins_total": dict(no_limit)} for name in self.group_names()}
        config["policy"] = self.policy
        config.update(interval=f"{self.interval}s", monitor={"ads": True}, safety={"collector_warmup": "1s"},
                      running_glideins_total=no_limit, running_glideins_total_global=dict(no_limit))
        if self.jobs > 500_000:  # the daemons and tools of so large a pool starve each other of two cores
            config["safety"].update(query_timeout="100s", lease="10m")

    def clusters(self) -> Iterator[Cluster]:
        draw = random.Random(1)

        def some(jobs: int, shapes: int, sites: list[str], turn: int | None) -> Iterator[Cluster]:
            for shape in range(shapes):
                desired = sorted(draw.sample(sites, min(SITES_PER_JOB, len(sites) * 4 // 5 or 1)))
                attributes = _job(desired, 1 << shape % 3)
                if turn is None:  # The others must be ours to hold and release.
                    attributes["Owner"] = f"user{shape % OWNERS}"
                yield Cluster((jobs + shapes - 1 - shape) // shapes, attributes, turn)

        jobs, shapes = self.jobs // CHANGING_SHARE, self.shapes // CHANGING_SHARE
        yield from some(self.jobs - jobs, self.shapes - shapes, self.sites, None)
        for turn in (0, 1):
            yield from some(jobs, shapes, self.changing_sites, turn)
        if self.running:
            hosts: dict[str, list[str]] = {}
            for slot in self.all_slots():
                if not slot.partitionable:
                    hosts.setdefault(slot.site, []).append(slot.name)
            for site, names in hosts.items():
                yield Cluster(len(names), _job([site], 2), hosts=tuple(names))

    def all_slots(self) -> Iterator[Slot]:
        groups = self.group_names()
        for slot in range(self.slots):
            pilot, part = divmod(slot, SLOTS_PER_PILOT)
            yield Slot(f"slot1{f'_{part}' if part else ''}@glidein_{pilot}@node{pilot}.example.org",
                       self.sites[pilot % self.entries], groups[pilot // self.entries % self.groups], part == 0)

    def changing_slots(self) -> Iterator[Slot]:
        sites = set(self.changing_sites)
        return (slot for slot in self.all_slots() if slot.site in sites)

    def slot_ad(self, slot: Slot, factory: StandInFactory, turn: int, now: int) -> str:
        """In turn 1 the slot is between two jobs."""
        glidein, factory_name = factory.name.split("@")
        whole = slot.partitionable
        ad = format_ads([{
            "MyType": "Machine", "Name": slot.name, "Machine": slot.name.rpartition("@")[2],
            "MyAddress": "<127.0.0.1:0>", "ClassAdLifetime": 86400, "DaemonStartTime": now - 7200,
            "SlotType": "Partitionable" if whole else "Dynamic", "PartitionableSlot": whole or None,
            "State": "Unclaimed" if whole else "Claimed", "Activity": "Idle" if whole or turn else "Busy",
            "Cpus": 0 if whole else 2, "Memory": 100 * turn if whole else 4000, "Disk": 10_000_000, "GPUs": 0,
            "TotalSlotCpus": 8 if whole else 2, "TotalSlotMemory": 16000 if whole else 4000, "TotalSlotGPUs": 0,
            "TotalSlotDisk": 50_000_000, "TotalSlots": SLOTS_PER_PILOT, "IS_MONITOR_VM": False,
            "GLIDEIN_ToRetire": now + 86400, "GLIDEIN_Site": slot.site, "GLIDEIN_Entry_Name": slot.site,
            "GLIDEIN_Name": glidein, "GLIDEIN_Factory": factory_name, "GLIDECLIENT_Name": f"myvo.{slot.group}",
            "GLIDECLIENT_ReqNode": factory.collector.address, "GLIDEIN_Schedd": "schedd_glideins@127.0.0.1",
            "GLIDEIN_CredentialIdentifier": "BENCHID0"}])
        if not self.whole_slot_ads:
            return ad
        return ad + "".join(_OTHER_SLOT_ATTRIBUTES[:SLOT_ATTRIBUTES - ad.count("\n")])

    def entry_ads(self, factory: StandInFactory) -> Iterator[Attributes]:
        """With as many attributes as a real Factory's, most of which are counters."""
        counters = {f"GlideinMonitorTotalCounter{n}": n for n in range(70)}
        for site in self.sites:
            yield factory.entry_ad(Entry(site, {"GLIDEIN_CPUS": "8", "GLIDEIN_MaxMemMBs": 16000, **counters}))

    def client_ads(self, factory: StandInFactory) -> Iterator[Attributes]:
        for site in self.sites:
            for group in self.group_names():
                yield factory.client_ad(Entry(site), f"myvo.{group}")


def _job(sites: list[str], cpus: int) -> Attributes:
    return {"JobUniverse": 5, "RequestCpus": cpus, "DESIRED_Sites": ",".join(sites)}


def _other_value(number: int) -> object:
    if number % 50 == 0:
        return Expression("ifThenElse(MY.Cpus > 0 && TARGET.RequestMemory <= MY.Memory, 1200, 10 * 60)")
    return (number, f"a value of ordinary length, {number}", number % 2 == 0)[number % 3]


_OTHER_SLOT_ATTRIBUTES = [format_ads([{f"OtherAttribute{n}": _other_value(n)}]) for n in range(SLOT_ATTRIBUTES)]
