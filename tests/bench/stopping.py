"""How long a stop takes while something hangs. The manual promises under five seconds."""

from collections.abc import Callable

from sandbox.faults import Fault, frozen, full_pipe, stalled_fsync
from sandbox.lab import Lab, open_lab
from sandbox.waiting import DidNotHappen

PROMISED_SECONDS = 5

HANGS: dict[str, Callable[[Lab], Fault]] = {
    "frozen schedd": lambda lab: frozen("schedd", *lab.pool.schedds),
    "frozen pool": lambda lab: frozen("pool", lab.pool.collector),
    "frozen Factory": lambda lab: frozen("Factory", lab.factory.collector),
    "stalled disk": lambda lab: stalled_fsync(lab.service),
}


def seconds_to_stop(hang: Callable[[Lab], Fault]) -> float:
    """Nobody reads the service's log, either."""
    with open_lab() as lab, full_pipe(lab.folder / "pipe") as pipe:
        service, fault = lab.service, hang(lab)
        service.configure(safety={"query_timeout": "10m"})
        service.start(log_to=pipe)
        service.wait_for("the gate to open", lambda status: status.gate_open)
        fault.inject()
        list(service.watch(2))
        seconds = service.stop()
    if seconds >= PROMISED_SECONDS:
        raise DidNotHappen(f"with a {fault.name}, the stop took {seconds:.1f} s")
    return seconds
