"""Measuring the service's cycles from outside, by the kernel's counters."""

import os
import pickle
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.lab import Lab
from sandbox.service import Service
from sandbox.waiting import DidNotHappen

from .workload import Workload

WARM_CYCLES = 3
PATIENCE = 900

# Stands in front of a tool, and notes how it was called.
NOTING_TOOL = """#!{python} -S
import os, pickle, sys, time
call = [sys.argv[1:], dict(os.environ), sys.stdin.buffer.read(), os.read(3, 65536)]
with open(f"{folder}/{{time.monotonic_ns()}}.call", "wb") as file:
    pickle.dump(["{tool}", *call], file)
for descriptor in (0, 3):
    os.lseek(descriptor, 0, os.SEEK_SET)
os.execv("{tool}", ["{tool}", *sys.argv[1:]])
"""


@dataclass
class Cost:
    wall_s: float
    cpu_s: float | None  # with children
    tools_cpu_s: float | None = None  # the children's part of that
    peak_mb: float | None = None  # of the largest process that is not a tool
    schedd_cpu_s: float | None = None
    phases_s: dict[str, float] = field(default_factory=dict)


def cpu_of(pid: int) -> tuple[float, float]:
    """A process's own CPU seconds, and those of the children that it has reaped."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    user, system, children_user, children_system = (int(each) / os.sysconf("SC_CLK_TCK") for each in fields[11:15])
    return user + system, children_user + children_system


def _is_busy(pid: int) -> bool:
    for task in Path(f"/proc/{pid}/task").iterdir():
        if (task / "stat").read_text().rpartition(") ")[2][0] != "S" or (task / "children").read_text():
            return True
    return False


def await_rest(pid: int, has_worked: Callable[[], bool] = lambda: True) -> float:
    """Returns when the process last had work or a child."""
    began = last_busy = time.monotonic()
    while time.monotonic() - last_busy < 0.25:
        time.sleep(0.01)
        if not has_worked() or _is_busy(pid):
            last_busy = time.monotonic()
        if last_busy - began > PATIENCE:
            raise DidNotHappen(f"process {pid} did not come to rest")
    return last_busy


def _last_stored(service: Service) -> int:
    """Each cycle stores the state. Asking for the status would cost the service time."""
    return service.state_file.stat().st_mtime_ns if service.state_file.exists() else 0


def schedd_cpu(lab: Lab) -> float:
    pid = lab.pool.schedds[0].pid
    await_rest(pid)
    return sum(cpu_of(pid))


def cycles(lab: Lab, workload: Workload) -> Iterator[Cost]:
    """The cold cycle, then warm ones, each begun by SIGHUP. The service is left running."""
    service = lab.service
    shutil.rmtree(service.folder / "state", ignore_errors=True)
    for number in range(1, 1000):
        of_schedd = schedd_cpu(lab)
        own, tools = cpu_of(service.pid) if number > 1 else (0, 0)
        began, stored = time.monotonic(), _last_stored(service)
        if number > 1:
            service.reload()
        else:
            service.launch()
        wall = await_rest(service.pid, lambda: _last_stored(service) != stored) - began
        own_after, tools_after = cpu_of(service.pid)
        # Before the status is asked for, and reset afterwards, so that rendering that is not counted.
        peak = Path(f"/proc/{service.pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        phases = _checked_phases(service, workload)
        await_rest(service.pid)
        Path(f"/proc/{service.pid}/clear_refs").write_text("5")
        yield Cost(wall, own_after - own + tools_after - tools, tools_after - tools, int(peak) * 1024 / 1e6,
                   schedd_cpu(lab) - of_schedd, phases)


def _checked_phases(service: Service, workload: Workload) -> dict[str, float]:
    """A cycle counts only if it saw the whole workload and made every request."""
    status = service.status()
    groups = status.json["groups"]
    seen = ({group["idle_jobs"] for group in groups}, sum(group["slots"] or 0 for group in groups),
            sum(entry["not_sent"] is None for group in groups for entry in group["entries"]))
    troubled = [source for source in status.sources if source["state"] != "ok"]
    if troubled or status.warnings or seen != ({workload.jobs}, workload.slots, workload.entries * workload.groups):
        raise DidNotHappen(f"the cycle was not whole: {seen}, {troubled}, {status.warnings}")
    return dict(status.json["phase_seconds"])


def median(costs: list[Cost]) -> Cost:
    """Of each figure by itself, but the highest peak."""
    def of(name: str) -> float | None:
        values = [getattr(cost, name) for cost in costs]
        return None if None in values else float(max(values) if name == "peak_mb" else statistics.median(values))

    return Cost(of("wall_s") or 0, of("cpu_s"), of("tools_cpu_s"), of("peak_mb"), of("schedd_cpu_s"),
                {phase: statistics.median(cost.phases_s[phase] for cost in costs) for phase in costs[0].phases_s})


def cold_and_warm(lab: Lab, workload: Workload) -> tuple[Cost, Cost]:
    run = cycles(lab, workload)
    return next(run), median([next(run) for _ in range(WARM_CYCLES)])


def floor(lab: Lab, workload: Workload) -> Cost:
    """Notes the tool calls of a warm cycle, and makes them again, one at a time, with their output discarded."""
    folder = lab.folder / "noting"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name in ("condor_q", "condor_status", "condor_advertise"):
        tool = shutil.which(name)
        (folder / name).write_text(NOTING_TOOL.format(python=sys.executable, folder=folder, tool=tool))
        (folder / name).chmod(0o755)
    lab.service.environment["PATH"] = f"{folder}:{os.environ['PATH']}"
    run = cycles(lab, workload)
    next(run)
    for noted in folder.glob("*.call"):
        noted.unlink()
    next(run)
    lab.service.kill()
    lab.service.environment["PATH"] = os.environ["PATH"]
    calls = [pickle.loads(noted.read_bytes()) for noted in sorted(folder.glob("*.call"))]
    return median([_repeat(lab, calls) for _ in range(WARM_CYCLES)])


def _repeat(lab: Lab, calls: list[tuple[str, list[str], dict[str, str], bytes, bytes]]) -> Cost:
    of_schedd = schedd_cpu(lab)
    began, cpu = time.monotonic(), cpu_of(os.getpid())[1]
    for tool, arguments, environment, given, attachment in calls:
        (lab.folder / "attachment").write_bytes(attachment)
        environment = {name: value.replace("/dev/fd/3", str(lab.folder / "attachment"))
                       for name, value in environment.items()}
        subprocess.run([tool, *arguments], env=environment, input=given, check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wall, cpu = time.monotonic() - began, cpu_of(os.getpid())[1] - cpu
    return Cost(wall, cpu, cpu, None, schedd_cpu(lab) - of_schedd)


def promptness(service: Service, cycle_seconds: float) -> tuple[float, float]:
    """The slowest `status` during one cycle, and how long SIGTERM takes halfway through another."""
    slowest, cycle = 0.0, service.status().cycle
    service.reload()
    ends = time.monotonic() + cycle_seconds
    while True:
        began = time.monotonic()
        decided = service.status().cycle > cycle
        slowest = max(slowest, time.monotonic() - began)
        if decided and time.monotonic() > ends:
            break
    await_rest(service.pid)
    service.reload()
    time.sleep(cycle_seconds / 2)
    return slowest, service.stop()
