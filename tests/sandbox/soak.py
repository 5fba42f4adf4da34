"""Runs one Glidepath process at `interval: 1s` through random faults, and judges it by the Factory collectors alone.

    python3 -m sandbox.soak --minutes 60 --seed 1

A removal is proposed in every cycle. Each round injects one or two faults, and requires that the removal is revoked
in time, stays so until `settle` after the repair, and then resumes. The seed fixes the faults, though not their timing.
"""

import argparse
import collections
import random
import shutil
import sys
import time
from collections.abc import Callable, Sequence

from . import footprint
from .ads import Ad
from .domain import ToolFailed
from .faults import Fault, blocking_faults, frozen, killed
from .interrupts import interrupt_once
from .lab import Lab, open_lab
from .removal import is_revoked, lease_end, removal
from .standin.factory import StandInFactory
from .waiting import POLL, wait_for

SITES = ("SiteA", "SiteB")
QUERY_TIMEOUT = 10
SETTLE = 3
LEASE = 300
REVOKE_WITHIN = 1 + 2 * QUERY_TIMEOUT  # an interval, a read that times out, and a publish that nearly does
RESUME_WITHIN = 180  # on a loaded machine, timeouts that nobody injected keep the gate closed for a while
MINUTES_TO_JUDGE_GROWTH = 20  # an allocator's caches, ASan's above all, take some minutes to fill
CLOCK_SLACK = 2  # a lease is in whole seconds, by a clock that Glidepath has to estimate

Sighting = tuple[StandInFactory, Ad]


class Violation(AssertionError):
    pass


class Soak:
    def __init__(self, lab: Lab, seed: int) -> None:
        self.lab = lab
        self.random = random.Random(seed)
        self.faults = blocking_faults(lab)
        self.doing = "starting"
        self.injected: collections.Counter[str] = collections.Counter()
        self.requests_read = 0
        self.revocations: list[float] = []
        self.resumptions: list[float] = []
        self.footprints: list[footprint.Footprint] = []

    def run(self, minutes: float) -> None:
        end = time.monotonic() + minutes * 60
        self.lab.service.start()
        self.await_removal(since=time.time())
        while time.monotonic() < end:
            self.change_jobs()
            if self.random.random() < 0.2:
                self.harmless_round()
            else:
                self.blocking_round()
            self.footprints.append(footprint.measure(self.lab.service))
        self.doing = "ending"
        early, late = footprint.early_and_late(self.footprints)
        if minutes >= MINUTES_TO_JUDGE_GROWTH and late.outgrows(early):
            raise Violation(f"the service grew from {early} to {late}")
        if rejections := [line for factory in self.lab.factories for line in factory.rejections]:
            raise Violation(f"a Factory rejected {rejections[0]}")

    def change_jobs(self) -> None:
        """Demand comes and goes, so that there are pilots to remove."""
        schedd, count = self.random.choice(self.lab.pool.schedds), self.random.randint(1, 30)
        if schedd.jobs():
            schedd.remove_jobs()
        else:
            schedd.submit(count)

    def harmless_round(self) -> None:
        """Removal must go on through a reload, and with one member of the HA set away."""
        service, member = self.lab.service, self.random.choice(self.lab.pool.collectors)
        fault = self.random.choice([Fault("reload", "service", service.reload, service.reload),
                                    killed("HA member", member), frozen("HA member", member)])
        self.inject([fault])
        self.await_removal(since=time.time() + 1)
        fault.repair()
        self.lab.pool.wait_until_listed()
        self.await_removal(since=time.time() + 1)

    def blocking_round(self) -> None:
        drawn = self.random.sample(self.faults, self.random.choice([1, 1, 2]))
        faults = list({fault.target: fault for fault in drawn}.values())
        hold = self.random.uniform(1, 10)
        self.inject(faults)
        began = time.time()
        cut_off = [fault.cut_off for fault in faults]

        def forbidden(factory: StandInFactory, request: Ad) -> bool:
            """Where Glidepath cannot revoke, a lease from before the fault may stand, but no later one."""
            if factory in cut_off and (lease_end(request) or 0) <= began + LEASE + CLOCK_SLACK:
                return False
            return not is_revoked(request)

        wait_for("the removal to be revoked", lambda: not any(forbidden(*each) for each in self.look()), REVOKE_WITHIN)
        if any(factory not in cut_off for factory in self.lab.factories):
            self.revocations.append(time.time() - began)
        else:
            self.forbid(forbidden, until=began + REVOKE_WITHIN)  # nothing shows when Glidepath has noticed
        self.forbid(forbidden, until=time.time() + hold)

        repaired = time.time()
        for fault in faults:
            fault.repair()
        self.forbid(forbidden, until=repaired + SETTLE)
        self.await_removal(since=repaired)
        self.resumptions.append(time.time() - repaired)

    def inject(self, faults: Sequence[Fault]) -> None:
        self.doing = f"round {len(self.footprints) + 1}, " + " and ".join(fault.name for fault in faults)
        for fault in faults:
            self.injected[fault.name] += 1
            fault.inject()

    def look(self) -> list[Sighting]:
        """Reads every Factory collector that can answer, and checks what must hold at all times."""
        seen = [(factory, request) for factory in self.lab.factories
                if factory.collector.running and not factory.collector.frozen for request in factory.requests()]
        for _, request in seen:
            self.requests_read += 1
            end = lease_end(request)
            leased = end is not None and end <= time.time() + LEASE + CLOCK_SLACK
            if removal(request) == "ALL" or not (is_revoked(request) or leased):
                raise Violation(f"{request['Name']} says {request.source['ReqRemoveExcess']}")
        return seen

    def forbid(self, forbidden: Callable[[StandInFactory, Ad], bool], until: float) -> None:
        while True:
            seen = self.look()
            if time.time() >= until:  # checked after the look, which may itself have crossed the line
                return
            for factory, request in seen:
                if forbidden(factory, request):
                    raise Violation(f"forbidden removal: {request['Name']} says {request.source['ReqRemoveExcess']}")
            time.sleep(POLL)

    def await_removal(self, since: float) -> None:
        """Waits until every request carries a removal that rests on answers given after `since`."""

        def resumed() -> bool:
            ends = [lease_end(request) or 0 for _, request in self.look()]
            return len(ends) == len(SITES) * len(self.lab.factories) and min(ends) >= since + LEASE

        wait_for("removal to resume", resumed, RESUME_WITHIN)

    def summary(self) -> str:
        removed = sum(len(entry.removed) for factory in self.lab.factories for entry in factory.entries)
        lines = [f"rounds: {len(self.footprints)}; requests checked: {self.requests_read}; pilots removed: {removed}",
                 "faults: " + ", ".join(f"{name} ({count})" for name, count in sorted(self.injected.items()))]
        for what, seconds in (("revoked", self.revocations), ("resumed", self.resumptions)):
            if seconds:
                lines.append(f"removal {what} {len(seconds)} times, after {min(seconds):.1f} to {max(seconds):.1f} s")
        if self.footprints:
            lines.append("second quarter: {}; last quarter: {}".format(*footprint.early_and_late(self.footprints)))
        return "\n".join(lines)


def prepare(lab: Lab) -> None:
    service = lab.service
    for factory in lab.factories:
        factory.unremovable_pilots = 1000  # so that there is always a surplus, and only the gate ends a removal
    service.binary = shutil.copy(service.binary, str(service.folder))  # so that a rebuild cannot change it midway
    # ASan's quarantine, fake stacks and store of backtraces fill slowly, and would look like a leak.
    service.environment["ASAN_OPTIONS"] = "quarantine_size_mb=1:detect_stack_use_after_return=0:malloc_context_size=4"
    service.configure(monitor={"ads": True})
    service.configure(safety={"query_timeout": f"{QUERY_TIMEOUT}s", "settle": f"{SETTLE}s", "lease": f"{LEASE}s"})


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m sandbox.soak", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    arguments = parser.parse_args()
    interrupt_once()
    print(f"soak: {arguments.minutes:g} minutes, seed {arguments.seed}", flush=True)
    try:
        with open_lab(collectors=2, schedds=2, factories=2, sites=SITES) as lab:
            prepare(lab)
            soak = Soak(lab, arguments.seed)
            try:
                soak.run(arguments.minutes)
            except (AssertionError, ToolFailed):
                events = [line for line in lab.service.log().splitlines() if " info: cycle " not in line]
                print(f"at {time.strftime('%T')}, in {soak.doing}; Glidepath's log ends:", *events[-40:], sep="\n")
                raise
            finally:
                print(soak.summary())
    except (AssertionError, ToolFailed, KeyboardInterrupt) as failure:
        print(f"FAILED: {failure}")
        return 1
    judged = arguments.minutes >= MINUTES_TO_JUDGE_GROWTH
    print(f"passed: no forbidden removal; {'nothing grew' if judged else 'too short a run to judge growth'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
