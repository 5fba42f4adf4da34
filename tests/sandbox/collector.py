"""A real condor_collector."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from .ads import Ad, Expression, format_ads, parse_ads
from .daemon import Daemon
from .domain import TrustDomain


class Collector(Daemon):
    def __init__(self, folder: Path, domain: TrustDomain, settings: Mapping[str, str]) -> None:
        super().__init__("condor_collector", folder, {**domain.daemon_settings(), **settings})
        self.settings.update(COLLECTOR_HOST=self.address, COLLECTOR_NAME=folder.name)
        self.domain = domain

    def query(self, ad_type: str, constraint: str = "true") -> list[Ad]:
        return parse_ads(self.domain.run(
            "condor_status", "-pool", self.address, "-any", "-long",
            "-constraint", f'regexp("^({ad_type})$", MyType) && ({constraint})'))

    def advertise(self, command: str, ads: Iterable[Mapping[str, object]], user: str = "condor") -> None:
        self.advertise_text(command, format_ads(ads), user)

    def advertise_text(self, command: str, text: str, user: str = "condor") -> None:
        if text:
            self.domain.run("condor_advertise", "-pool", self.address, "-tcp", "-multiple", command, "-",
                            user=user, stdin=text)

    def invalidate(self, command: str, ad_type: str, constraint: str = "true") -> None:
        self.advertise(command, [{"MyType": "Query", "TargetType": ad_type, "Requirements": Expression(constraint)}])
