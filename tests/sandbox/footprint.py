"""What a long-running service holds on to, and whether that grows."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .service import Service


class Footprint(NamedTuple):
    megabytes: float
    descriptors: float
    children: float

    def __str__(self) -> str:
        return f"{self.megabytes:.1f} MB, {self.descriptors:.0f} descriptors, {self.children:.0f} children"

    def outgrows(self, earlier: "Footprint") -> bool:
        # On a busy machine a query or two, each a child and three descriptors, may be in flight at every look.
        return (self.megabytes > earlier.megabytes * 1.1 + 1 or self.descriptors > earlier.descriptors + 6
                or self.children > earlier.children + 2)


def measure(service: Service) -> Footprint:
    """The least seen over two seconds, which leaves out the queries in flight but not what has leaked."""
    looks = []
    for _ in range(20):
        resident, file_backed = map(int, Path(f"/proc/{service.pid}/statm").read_text().split()[1:3])
        pages = resident - file_backed
        descriptors = os.listdir(f"/proc/{service.pid}/fd")
        looks.append((pages * os.sysconf("SC_PAGE_SIZE") / 2**20, len(descriptors), len(service.children())))
        time.sleep(0.1)
    return Footprint(*map(min, zip(*looks)))


def early_and_late(series: Sequence[Footprint]) -> tuple[Footprint, Footprint]:
    """The floor of the second quarter and of the last, which only a leak raises. The first is left for warming up."""
    quarter = max(1, len(series) // 4)
    early, late = series[quarter:2 * quarter] or series, series[-quarter:]
    return Footprint(*map(min, zip(*early))), Footprint(*map(min, zip(*late)))
