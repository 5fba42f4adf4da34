"""Generated pools: the jobs, slots and entries that a benchmark loads into real daemons or fakes."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sandbox.service import Json
from sandbox.standin.entry import Entry
from sandbox.standin.factory import Attributes, StandInFactory

WAITS = (7200, 1800, 60)  # one for each of the ages by which idle jobs are told apart
SLOTS_PER_PILOT = 5
SITES_PER_JOB = 20

MATCH = 'stringListMember(entry.GLIDEIN_Site, job.DESIRED_Sites, ",")'
PYTHON_MATCH = 'glidein["attrs"]["GLIDEIN_Site"] in job["DESIRED_Sites"].split(",")'


@dataclass(frozen=True)
class Batch:
    """Jobs that differ only in their ids and, if they run, their slots."""

    cluster: int
    count: int
    wait: int
    attributes: Attributes
    hosts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Workload:
    jobs: int = 100_000  # idle ones
    shapes: int = 2_000
    slots: int = 30_000
    entries: int = 500
    groups: int = 1
    schedds: int = 1
    running: bool = False  # whether each busy slot's job is in a queue too

    @cached_property
    def sites(self) -> list[str]:
        return [f"Site_{n:04}" for n in range(self.entries)]

    def group_names(self) -> list[str]:
        return [f"group{n}" for n in range(self.groups)]

    def configure(self, config: Json) -> None:
        """Every group selects the same jobs and entries. Apart from these keys, the defaults hold."""
        entries = 'stringListMember("MYVO", GLIDEIN_Supported_VOs)'
        config["groups"] = {name: {"jobs": "JobUniverse == 5", "entries": entries, "match": MATCH}
                            for name in self.group_names()}
        config.update(interval="1h", monitor={"ads": True},
                      safety={"query_timeout": "10m", "lease": "3h", "collector_warmup": "1s"})

    def batches(self) -> Iterator[Batch]:
        draw = random.Random(1)
        waits = WAITS[:max(1, min(len(WAITS), self.jobs // self.shapes))]
        count = self.shapes * len(waits)
        for shape in range(self.shapes):
            attributes = _job(sorted(draw.sample(self.sites, min(SITES_PER_JOB, self.entries))), 1 << shape % 3)
            for number, wait in enumerate(waits, shape * len(waits)):
                yield Batch(number + 1, (self.jobs + count - 1 - number) // count, wait, attributes)
        if self.running:
            hosts: dict[str, list[str]] = {}
            for site, _, name, partitionable in self._slot_places():
                if not partitionable:
                    hosts.setdefault(site, []).append(name)
            for number, (site, names) in enumerate(hosts.items(), count + 1):
                yield Batch(number, len(names), WAITS[0], _job([site], 1), tuple(names))

    def slot_ads(self, factory: StandInFactory) -> Iterator[Attributes]:
        glidein, factory_name = factory.name.split("@")
        for site, group, name, partitionable in self._slot_places():
            yield {
                "MyType": "Machine", "Name": name, "Machine": name.rpartition("@")[2], "MyAddress": "<127.0.0.1:0>",
                "SlotType": "Partitionable" if partitionable else "Dynamic", "PartitionableSlot": partitionable,
                "State": "Unclaimed" if partitionable else "Claimed", "Activity": "Idle" if partitionable else "Busy",
                "Cpus": 0 if partitionable else 2, "TotalSlotCpus": 8, "Memory": 0 if partitionable else 4000,
                "TotalSlots": SLOTS_PER_PILOT, "GLIDEIN_Site": site, "GLIDEIN_Entry_Name": site,
                "GLIDEIN_Name": glidein, "GLIDEIN_Factory": factory_name, "GLIDECLIENT_Name": f"myvo.{group}",
                "GLIDECLIENT_ReqNode": factory.collector.address, "GLIDEIN_Schedd": "schedd_glideins@127.0.0.1",
                "GLIDEIN_CredentialIdentifier": "BENCHID0", "ClassAdLifetime": 86400,
            }

    def entry_ads(self, factory: StandInFactory) -> Iterator[Attributes]:
        """With as many attributes as a real Factory's, most of which are counters."""
        counters = {f"GlideinMonitorTotalCounter{n}": n for n in range(70)}
        for site in self.sites:
            yield factory.entry_ad(Entry(site, {"GLIDEIN_CPUS": "8", **counters}))

    def client_ads(self, factory: StandInFactory) -> Iterator[Attributes]:
        for site in self.sites:
            for group in self.group_names():
                yield factory.client_ad(Entry(site), f"myvo.{group}")

    def _slot_places(self) -> Iterator[tuple[str, str, str, bool]]:
        groups = self.group_names()
        for slot in range(self.slots):
            pilot, part = divmod(slot, SLOTS_PER_PILOT)
            name = f"slot1{f'_{part}' if part else ''}@glidein_{pilot}@node{pilot}.example.org"
            yield self.sites[pilot % self.entries], groups[pilot // self.entries % self.groups], name, part == 0


def _job(sites: list[str], cpus: int) -> Attributes:
    return {"JobUniverse": 5, "RequestCpus": cpus, "DESIRED_Sites": ",".join(sites)}
