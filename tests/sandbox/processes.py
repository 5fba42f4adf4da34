"""Reading the process table."""

import contextlib
import os
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Process:
    pid: int
    name: str
    parent: int
    session: int
    zombie: bool


def processes() -> Iterator[Process]:
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            head, _, tail = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(") ")
        except OSError:
            continue
        state, parent, _, session = tail.split()[:4]
        yield Process(int(pid), head.partition("(")[2], int(parent), int(session), state == "Z")


def family(leader: int) -> list[Process]:
    """A session leader and all it started: orphans keep its session, and those that left it keep a parent."""
    table = list(processes())
    found = {process.pid for process in table if process.session == leader}
    while more := {process.pid for process in table if process.parent in found} - found:
        found |= more
    return [process for process in table if process.pid in found]


def signal_family(leader: int, number: signal.Signals) -> None:
    for process in family(leader):
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, number)


def kill_family(leader: int) -> None:
    signal_family(leader, signal.SIGSTOP)  # so that none forks out of sight
    signal_family(leader, signal.SIGKILL)
