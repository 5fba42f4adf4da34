"""Faults that can be put into a lab and taken out again."""

import contextlib
import os
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .daemon import Daemon
from .lab import Lab
from .pool import FRONTEND_USER
from .service import Service
from .standin import factory as standin


@dataclass(frozen=True)
class Fault:
    name: str
    target: str  # two faults can overlap only if their targets differ
    inject: Callable[[], object]
    repair: Callable[[], object]
    cut_off: standin.StandInFactory | None = None  # a Factory that Glidepath cannot tell of the fault


def _each(actions: Iterable[Callable[[], None]]) -> Callable[[], object]:
    steps = list(actions)
    return lambda: [step() for step in steps]


def killed(target: str, *daemons: Daemon, cut_off: standin.StandInFactory | None = None) -> Fault:
    return Fault(f"killed {target}", target, _each(d.kill for d in daemons), _each(d.start for d in daemons), cut_off)


def frozen(target: str, *daemons: Daemon, cut_off: standin.StandInFactory | None = None) -> Fault:
    return Fault(f"frozen {target}", target, _each(d.freeze for d in daemons), _each(d.thaw for d in daemons), cut_off)


def pool_token_faults(lab: Lab) -> dict[str, Fault]:
    domain = lab.pool.domain
    tokens = {
        "wrong token": domain.wrong_token(FRONTEND_USER),
        "expired token": domain.token(FRONTEND_USER, lifetime=-60),
        "missing token": None,
        "denied identity": domain.token("stranger"),
    }
    restore = partial(lab.set_pool_token, domain.token(FRONTEND_USER))
    return {name: Fault(name, "pool token", partial(lab.set_pool_token, token), restore)
            for name, token in tokens.items()}


def wrong_factory_token(lab: Lab, factory: standin.StandInFactory) -> Fault:
    domain = factory.domain
    return Fault(f"wrong token for {domain.name}", domain.name,
                 partial(lab.set_factory_token, factory, domain.wrong_token(standin.FRONTEND_USER)),
                 partial(lab.set_factory_token, factory, domain.token(standin.FRONTEND_USER)), factory)


@contextlib.contextmanager
def full_pipe(path: Path) -> Iterator[Path]:
    """A pipe that is full, and whose reader never reads."""
    os.mkfifo(path)
    with open(os.open(path, os.O_RDWR | os.O_NONBLOCK), "wb", buffering=0) as pipe:
        while pipe.write(b"\n" * 4096):
            pass
        yield path


def preload(service: Service, source: str) -> None:
    """Compiles C source into a library that the service loads before any other."""
    library = service.folder / "preloaded.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-fno-builtin", "-x", "c", "-o", library, "-"],
                   check=True, text=True, input=source)
    service.environment["LD_PRELOAD"] = str(library)


def stalled_fsync(service: Service) -> Fault:
    """A fake of a failing disk: during the fault, the service's calls of fsync do not return."""
    switch = service.folder / "stalled"
    preload(service, f"""
        #include <sys/syscall.h>
        #include <unistd.h>
        int fsync(int fd) {{ while (access("{switch}", F_OK) == 0) usleep(20000); return syscall(SYS_fsync, fd); }}""")
    return Fault("stalled fsync", "disk", switch.touch, switch.unlink)


def blocking_faults(lab: Lab) -> list[Fault]:
    """Each of these forbids every removal for as long as it lasts."""
    faults = [*pool_token_faults(lab).values(), *(wrong_factory_token(lab, factory) for factory in lab.factories)]
    for outage in (killed, frozen):
        faults.append(outage("pool collectors", *lab.pool.collectors))
        faults += [outage(schedd.name, schedd) for schedd in lab.pool.schedds]
        faults += [outage(factory.domain.name, factory.collector, cut_off=factory) for factory in lab.factories]
    return faults
