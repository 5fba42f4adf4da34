"""The lab's service as two instances of `ha`, each on a host of its own."""

import contextlib
import copy
from collections.abc import Iterator

from .daemon import Daemon
from .lab import Lab
from .network import Cable, Host
from .ports import reserve_port
from .service import Service


class Instance(Service):
    def __init__(self, lab: Lab, name: str, host: Host, takeover_after: int) -> None:
        super().__init__(lab.folder / name, copy.deepcopy(lab.service.config))
        self.name = name
        self.host = host
        self.launcher = host.enter
        self.cables: dict[Daemon, Cable] = {}
        for shared in ("tokens", "keys"):
            (self.folder / shared).symlink_to(lab.service.folder / shared)
        self.configure(ha={"instances": ["a", "b"], "instance": name, "takeover_after": f"{takeover_after}s"},
                       stage={"listen": f"127.0.0.1:{reserve_port()}"})

    def role(self) -> str:
        return str(self.status().json["role"])

    @contextlib.contextmanager
    def cut_off_from(self, *daemons: Daemon) -> Iterator[None]:
        for daemon in daemons:
            self.cables[daemon].is_cut = True
        yield
        for daemon in daemons:
            self.cables[daemon].is_cut = False


@contextlib.contextmanager
def open_instances(lab: Lab, takeover_after: int) -> Iterator[tuple[Instance, Instance]]:
    """Neither is started yet."""
    with contextlib.ExitStack() as cleanup:
        a, b = (Instance(lab, name, cleanup.enter_context(contextlib.closing(Host())), takeover_after) for name in "ab")
        for each, other in ((a, b), (b, a)):
            for daemon in (*lab.pool.collectors, *lab.pool.schedds, *(factory.collector for factory in lab.factories)):
                each.cables[daemon] = cleanup.enter_context(contextlib.closing(Cable(each.host, daemon.address)))
            cleanup.enter_context(contextlib.closing(Cable(each.host, other.config["stage"]["listen"], on=other.host)))
        cleanup.callback(a.close)
        cleanup.callback(b.close)
        yield a, b
