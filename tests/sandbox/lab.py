"""The whole sandbox in one temporary folder: a pool, stand-in Factories, and Glidepath configured for them."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import pool as users
from .account import hand_over
from .ports import release_ports, reserve_port
from .service import Json, Service
from .standin.entry import Entry
from .standin.factory import FRONTEND_USER, StandInFactory
from .standin.requests import SECURITY_CLASS
from .tokens import scitoken

POOL_TOKEN = "tokens/pool/token"
PILOT_SCITOKEN = "pilot.scitoken"
PILOT_KEY = "keys/FRONTEND"


@dataclass
class Lab:
    folder: Path
    pool: users.Pool
    factories: list[StandInFactory]
    service: Service

    @property
    def factory(self) -> StandInFactory:
        return self.factories[0]

    def set_pool_token(self, token: str | None) -> None:
        if token:
            self.service.put_secret(POOL_TOKEN, token)
        else:
            (self.service.folder / POOL_TOKEN).unlink()

    def set_factory_token(self, factory: StandInFactory, token: str) -> None:
        self.service.put_secret(f"tokens/{factory.domain.name}/token", token)

    def restore_tokens(self) -> None:
        self.set_pool_token(self.pool.domain.token(users.FRONTEND_USER))
        for factory in self.factories:
            self.set_factory_token(factory, factory.domain.token(FRONTEND_USER))


def _configuration(folder: Path, pool: users.Pool, factories: Sequence[StandInFactory]) -> Json:
    stage = f"127.0.0.1:{reserve_port()}"
    return {
        "name": "myvo",
        "security_name": FRONTEND_USER,
        "interval": "1s",
        "state_dir": "state",
        "policy": "classic",  # most tests expect GlideinWMS's numbers, and its removal settings
        "pool": {
            "collectors": [collector.address for collector in pool.collectors],
            "schedds": [schedd.name for schedd in pool.schedds],
            "token_dir": "tokens/pool",
            "trust_domain": pool.domain.name,
            "pilot_signing_key": PILOT_KEY,
        },
        "factories": [
            {"collector": factory.collector.address, "identity": factory.identity,
             "my_identity": factory.frontend_identity, "token_dir": f"tokens/{factory.domain.name}"}
            for factory in factories
        ],
        "credentials": [{"type": "scitoken", "file": str(folder / PILOT_SCITOKEN), "trust_domain": "grid",
                         "security_class": SECURITY_CLASS}],
        "stage": {"dir": "stage", "url": f"http://{stage}/stage", "listen": stage},
        "monitor": {"ads": False},  # two processes a cycle that few tests need
        # The lease outlasts any test, so a removal that goes was revoked and did not merely lapse.
        "safety": {"query_timeout": "20s", "settle": "1s", "lease": "30m", "collector_warmup": "1s",
                   "removal_budget": "100%"},
        "groups": {"main": {
            "jobs": "JobUniverse == 5",
            "entries": 'stringListMember("MYVO", GLIDEIN_Supported_VOs)',
            "match": "isUndefined(job.DESIRED_Sites) || stringListMember(entry.GLIDEIN_Site, job.DESIRED_Sites)",
            # Tracking proposes a removal in every cycle, so only the gate can take it away.
            "removal": {"type": "idle", "track_requests": True},
        }},
    }


@contextlib.contextmanager
def open_lab(collectors: int = 1, schedds: int = 1, factories: int = 1,
             sites: Sequence[str] = ("SiteA",)) -> Iterator[Lab]:
    """Starts everything but Glidepath, and on the way out leaves no process and no file."""
    with contextlib.ExitStack() as cleanup:
        folder = hand_over(Path(tempfile.mkdtemp(prefix="glidepath-")))
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        cleanup.callback(release_ports)
        folder.chmod(0o755)

        pool = users.Pool(folder / "pool", collectors, schedds)
        cleanup.callback(pool.stop)
        pool.start()
        standins = [StandInFactory(folder / f"standin{n + 1}", f"standin{n + 1}", map(Entry, sites))
                    for n in range(factories)]
        for standin in standins:
            cleanup.callback(standin.stop)
            standin.start()

        service = Service(folder / "service", _configuration(folder / "service", pool, standins))
        cleanup.callback(service.close)
        for daemon in (*pool.daemons, *(standin.collector for standin in standins)):
            cleanup.callback(daemon.thaw)
        service.put_secret(PILOT_KEY, pool.pilot_key.file_content())
        service.put_secret(PILOT_SCITOKEN, scitoken())
        lab = Lab(folder, pool, standins, service)
        lab.restore_tokens()
        pool.wait_until_listed()
        pool.wait_until_older_than(1)  # the configuration's collector_warmup
        yield lab
