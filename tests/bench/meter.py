"""Measuring the service's cycles from outside, by the kernel's counters."""

import contextlib
import os
import shutil
import signal
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path

from sandbox.daemon import Daemon
from sandbox.relay import Relay
from sandbox.service import Service
from sandbox.waiting import DidNotHappen

from .real_pool import RealPool
from .workload import Workload

WARM_CYCLES = 3
PATIENCE = 900


@dataclass
class Cost:
    wall_s: float | None = None
    cpu_s: float | None = None  # with children
    tools_cpu_s: float | None = None  # the children's part of that
    peak_mb: float | None = None  # of the service alone
    schedd_cpu_s: float | None = None
    collector_cpu_s: float | None = None  # the pool's and the Factory's
    to_factory_mb: float | None = None
    from_factory_mb: float | None = None
    phases_s: dict[str, float] = field(default_factory=dict)


def cpu_of(pid: int) -> tuple[float, float]:
    """A process's own CPU seconds, and those of the children that it has reaped."""
    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    user, system, children_user, children_system = (int(each) / os.sysconf("SC_CLK_TCK") for each in stat[11:15])
    return user + system, children_user + children_system


def megabytes(pid: int, file: str, name: str) -> float:
    return int(Path(f"/proc/{pid}/{file}").read_text().partition(f"\n{name}:")[2].split()[0]) * 1024 / 1e6


def _is_busy(pid: int) -> bool:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # a thread has just ended
        return any((task / "stat").read_text().rpartition(") ")[2][0] != "S" or (task / "children").read_text()
                   for task in Path(f"/proc/{pid}/task").iterdir())
    return True


def await_rest(pids: Iterable[int], has_worked: Callable[[], bool] = lambda: True,
               patience: float = PATIENCE) -> float:
    """Returns when one of the processes last had work or a child."""
    pids = list(pids)
    began = last_busy = time.monotonic()
    while time.monotonic() - last_busy < 0.25:
        time.sleep(0.02)
        if not has_worked() or any(map(_is_busy, pids)):
            last_busy = time.monotonic()
        if last_busy - began > patience:
            raise DidNotHappen(f"processes {pids} were still at work after {patience} s")
    return last_busy


def daemons_cpu(daemons: Iterable[Daemon]) -> float:
    pids = [daemon.pid for daemon in daemons]
    await_rest(pids)
    return sum(sum(cpu_of(pid)) for pid in pids)


def _last_stored(service: Service) -> int:
    """Each cycle stores the state. Asking for the status would cost the service time."""
    return service.state_file.stat().st_mtime_ns if service.state_file.exists() else 0


def _begin_cycle(service: Service, next_tick: float) -> float:
    """Wakes the stopped service, with a SIGHUP unless its own clock is about to begin a cycle."""
    until_tick = next_tick - time.monotonic()
    if until_tick > 5:
        service.reload()
    else:
        time.sleep(max(0, until_tick + 2))
    service.signal(signal.SIGCONT)
    return time.monotonic()


def cycles(pool: RealPool) -> Iterator[Cost]:
    """The cold cycle, then warm ones with a change before each. The service is stopped between them."""
    service, interval = pool.lab.service, pool.workload.interval
    collectors = [pool.lab.pool.collector, pool.lab.factory.collector]
    shutil.rmtree(service.folder / "state", ignore_errors=True)
    began = None
    while True:
        if began:
            pool.change()
        of_schedds, of_collectors = daemons_cpu(pool.schedds), daemons_cpu(collectors)
        own, tools = cpu_of(service.pid) if began else (0, 0)
        stored = _last_stored(service)
        if began:
            began = _begin_cycle(service, began + interval)
        else:
            began = time.monotonic()
            service.launch()
        # After an interval the next cycle begins, and two would be measured as one.
        wall = await_rest([service.pid], lambda: _last_stored(service) != stored, interval) - began
        own_after, tools_after = cpu_of(service.pid)
        # Before the status is asked for, and reset afterwards, so that rendering that is not counted.
        peak = megabytes(service.pid, "status", "VmHWM")
        phases = _checked_phases(service, pool.workload)
        await_rest([service.pid])
        Path(f"/proc/{service.pid}/clear_refs").write_text("5")
        service.signal(signal.SIGSTOP)
        yield Cost(wall, own_after - own + tools_after - tools, tools_after - tools, peak,
                   daemons_cpu(pool.schedds) - of_schedds, daemons_cpu(collectors) - of_collectors, phases_s=phases)


def _checked_phases(service: Service, workload: Workload) -> dict[str, float]:
    """A cycle counts only if it saw the whole workload and made every request."""
    status = service.status()
    groups = status.json["groups"]
    seen = ({group["idle_jobs"] for group in groups}, sum(group["slots"] or 0 for group in groups),
            sum(entry["not_sent"] is None for group in groups for entry in group["entries"]))
    troubled = [source for source in status.sources if source["state"] != "ok"]
    warnings = [warning for warning in status.warnings if "same jobs" not in warning]  # as all groups take
    if troubled or warnings or seen != ({workload.jobs}, workload.slots, workload.entries * workload.groups):
        raise DidNotHappen(f"the cycle was not whole: {seen}, {troubled}, {warnings}")
    if not any(entry["request"]["idle"] for group in groups for entry in group["entries"]):
        raise DidNotHappen("the cycle asked for no pilot")
    return dict(status.json["phase_seconds"])


def stop(service: Service) -> float:
    service.signal(signal.SIGCONT)
    return service.stop()


def median(costs: list[Cost]) -> Cost:
    """Of each figure by itself, but the highest peak."""
    result = Cost(phases_s={phase: statistics.median(cost.phases_s[phase] for cost in costs)
                            for phase in costs[0].phases_s})
    for name in (each.name for each in fields(Cost) if each.name != "phases_s"):
        if None not in (values := [getattr(cost, name) for cost in costs]):
            setattr(result, name, max(values) if name == "peak_mb" else statistics.median(values))
    return result


def cold_and_warm(pool: RealPool) -> tuple[Cost, Cost]:
    run = cycles(pool)
    costs = next(run), median([next(run) for _ in range(WARM_CYCLES)])
    stop(pool.lab.service)
    return costs


def traffic(pool: RealPool) -> Cost:
    """The bytes of one warm cycle, through a relay. That is slow, so the times come from another run."""
    service, factory = pool.lab.service, pool.lab.factory.collector
    relay = Relay(factory.port)
    service.config["factories"][0]["collector"] = relay.address
    service.configure()
    run = cycles(pool)
    for _ in range(2):  # In the second, the ads that change are also the first to be due.
        next(run)
    relay.bytes_to_daemon = relay.bytes_to_client = 0
    next(run)
    cost = Cost(to_factory_mb=relay.bytes_to_daemon / 1e6, from_factory_mb=relay.bytes_to_client / 1e6)
    stop(service)
    relay.close()
    service.config["factories"][0]["collector"] = factory.address
    service.configure()
    return cost
