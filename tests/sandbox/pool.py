"""The users' pool: collectors, schedds and, when jobs are to run, a negotiator."""

import socket
from collections.abc import Iterable, Mapping
from pathlib import Path

from .account import ACCOUNT
from .ads import Ad
from .collector import Collector
from .daemon import Daemon
from .domain import TrustDomain
from .schedd import Schedd
from .waiting import wait_for

FRONTEND_USER = "frontend"


class Pool:
    def __init__(self, folder: Path, collectors: int, schedds: int) -> None:
        self.folder = folder
        self.domain = TrustDomain(folder, "lab")
        self.pilot_key = self.domain.add_key("FRONTEND")
        members = f"condor@lab {ACCOUNT.pw_name}@lab"
        pilots = f"*@{socket.gethostname()} *@{socket.getfqdn()}"
        self._access = {
            "ALLOW_READ": f"{members} {pilots} {FRONTEND_USER}@lab",
            "ALLOW_WRITE": members,
            "ALLOW_DAEMON": "condor@lab",
            "ALLOW_NEGOTIATOR": "condor@lab",
            "ALLOW_ADMINISTRATOR": "condor@lab",
            "ALLOW_ADVERTISE_STARTD": f"condor@lab {pilots}",
        }
        # Only the collector takes the Frontend's monitoring ads.
        collector_access = {**self._access, "ALLOW_DAEMON": f"condor@lab {FRONTEND_USER}@lab"}
        self.collectors = [Collector(folder / f"cm{n + 1}", self.domain, collector_access) for n in range(collectors)]
        self.collector = self.collectors[0]
        self._member = {**self._access, "COLLECTOR_HOST": ",".join(each.address for each in self.collectors)}
        # As in a real HA set, a member may hold another's own ad. Only the last reports to the rest,
        # because two that report to each other at the same moment both hang for 20 s.
        self.collectors[-1].settings["COLLECTOR_HOST"] = self._member["COLLECTOR_HOST"]
        self.daemons: list[Daemon] = [*self.collectors]
        self.schedds: list[Schedd] = []
        for _ in range(schedds):
            self.add_schedd()

    def add_schedd(self, **settings: str) -> Schedd:
        """Prepares the next schedd, s1@lab onwards, without starting it."""
        name = f"s{len(self.schedds) + 1}"
        schedd = Schedd(self.folder / name, self.domain, f"{name}@lab", {**self._member, **settings})
        self.schedds.append(schedd)
        self.daemons.append(schedd)
        return schedd

    def start_startd(self, name: str, settings: Mapping[str, str]) -> Daemon:
        """One of the pool's own, which no Factory has sent."""
        startd = Daemon("condor_startd", self.folder / name, {
            **self.domain.daemon_settings(), **self._member, "STARTD_NAME": name,
            "ALLOW_DAEMON": "condor@lab submit-side@matchsession", **settings})
        self.daemons.append(startd)
        startd.start()
        return startd

    def start(self) -> None:
        for daemon in self.daemons:
            daemon.start()

    def wait_until_listed(self, *schedds: Schedd) -> None:
        names = {schedd.name for schedd in schedds or self.schedds}
        for collector in self.collectors:
            wait_for("the collector to list itself and the schedds", lambda: self._lists(collector, names), poll=0.1)

    def wait_until_older_than(self, seconds: int) -> None:
        """Glidepath reads a younger collector, but counts it as failing."""
        started = "ifThenElse(StatsLastUpdateTime > 0, StatsLastUpdateTime - StatsLifetime, LastHeardFrom)"
        for collector in self.collectors:
            wait_for("the collector to warm up", lambda: collector.query(
                "Collector", f"AuthenticatedIdentity =?= undefined && time() - {started} > {seconds}"), poll=0.1)

    def start_negotiator(self) -> None:
        negotiator = Daemon("condor_negotiator", self.folder / "negotiator", {
            **self.domain.daemon_settings(),
            **self._member,
            "NEGOTIATOR_INTERVAL": "1",
            "NEGOTIATOR_MIN_INTERVAL": "1",
            "NEGOTIATOR_CYCLE_DELAY": "1",
            "NEGOTIATOR_UPDATE_INTERVAL": "5",
        })
        self.daemons.append(negotiator)
        negotiator.start()

    def slots(self) -> list[Ad]:
        return self.collector.query("Machine")

    def advertise_slots(self, slots: Iterable[Mapping[str, object]]) -> None:
        """Lists slots that have no startd behind them, for when hundreds or odd ones are needed."""
        ads = [{"MyType": "Machine", "MyAddress": "<127.0.0.1:0>", **slot} for slot in slots]
        for collector in self.collectors:
            collector.advertise("UPDATE_STARTD_AD", ads)

    def remove_slots(self, constraint: str = "true") -> None:
        for collector in self.collectors:
            collector.invalidate("INVALIDATE_STARTD_ADS", "Machine", constraint)

    def stop(self) -> None:
        for daemon in self.daemons:
            daemon.close()

    @staticmethod
    def _lists(collector: Collector, schedds: set[str]) -> bool:
        ads = collector.query("Collector|Scheduler")
        return any(f"<{collector.address}?" in ad["MyAddress"] for ad in ads) and schedds <= {ad["Name"] for ad in ads}
