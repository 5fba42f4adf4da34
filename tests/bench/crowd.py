"""Hundreds of real schedds, of which a tenth are frozen. The service's children never all rest here."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from sandbox.service import Service, Status
from sandbox.waiting import DidNotHappen

from .meter import PATIENCE, Cost, cpu_of, megabytes
from .real_pool import RealPool

SILENT_SHARE = 10


def _children(pid: int) -> list[int]:
    return [int(child) for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()]


def _memory(service: Service) -> float:
    """As a control group is charged: a page that the tools share counts once."""
    total = 0.0
    for pid in (service.pid, *_children(service.pid)):
        with contextlib.suppress(OSError, IndexError):  # it has just ended
            total += megabytes(pid, "smaps_rollup", "Pss")
    return total


def _is_whole(status: Status, answering: int) -> bool:
    return [source["state"] for source in status.sources if source["kind"] == "schedd"].count("ok") == answering


def cycles(pool: RealPool) -> Iterator[Cost]:
    """Each from a start or a SIGHUP until it has decided. `peak_mb` includes the children."""
    service, silent = pool.lab.service, pool.schedds[::SILENT_SHARE]
    for schedd in silent:
        schedd.freeze()
    began, cycle, own, tools = time.monotonic(), 0, 0.0, 0.0
    service.launch()
    while True:
        peak = 0.0
        while (status := service.status()).cycle == cycle:
            if time.monotonic() - began > PATIENCE:
                raise DidNotHappen("the cycle did not end")
            for _ in range(5):
                time.sleep(0.1)
                peak = max(peak, _memory(service))
        if not _is_whole(status, len(pool.schedds) - len(silent)):
            raise DidNotHappen(f"the cycle was not whole: {status.failing}")
        own_after, tools_after = cpu_of(service.pid)
        yield Cost(time.monotonic() - began, own_after - own + tools_after - tools, tools_after - tools, peak)
        began, cycle, own, tools = time.monotonic(), status.cycle, own_after, tools_after
        service.reload()
