"""A real condor_collector."""

import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path

from .ads import Ad, Expression, format_ads, parse_ads
from .daemon import Daemon
from .domain import ToolFailed, TrustDomain

QUERY_PROCESS = Path(__file__).with_name("query_process.py")


class Collector(Daemon):
    def __init__(self, folder: Path, domain: TrustDomain, settings: Mapping[str, str]) -> None:
        super().__init__("condor_collector", folder, {**domain.daemon_settings(), **settings})
        self.settings.update(COLLECTOR_HOST=self.address, COLLECTOR_NAME=folder.name)
        self.domain = domain
        self._queries: subprocess.Popen[str] | None = None
        self._one_query = threading.Lock()

    def kill(self) -> None:
        """The security session of our queries ends with the daemon."""
        super().kill()
        with self._one_query:
            if self._queries:
                self._queries.kill()
                self._queries.communicate()
                self._queries = None

    def query(self, ad_type: str, constraint: str = "true") -> list[Ad]:
        with self._one_query:
            if not self.running:
                raise ToolFailed(f"the collector at {self.address} is not running")
            queries = self._queries = self._queries or self._start_queries()
            assert queries.stdin and queries.stdout
            print(f'regexp("^({ad_type})$", MyType) && ({constraint})', file=queries.stdin, flush=True)
            reply = json.loads(queries.stdout.readline())
        if "error" in reply:
            raise ToolFailed(f"{self.address}: {reply['error']}")
        return sorted(parse_ads(reply["ads"]), key=lambda ad: ad.source.get("Name", ""))

    def advertise(self, command: str, ads: Iterable[Mapping[str, object]], user: str = "condor") -> None:
        self.advertise_text(command, format_ads(ads), user)

    def advertise_text(self, command: str, text: str, user: str = "condor") -> None:
        if text:
            self.domain.run("condor_advertise", "-pool", self.address, "-tcp", "-multiple", command, "-",
                            user=user, stdin=text)

    def invalidate(self, command: str, ad_type: str, constraint: str = "true") -> None:
        self.advertise(command, [{"MyType": "Query", "TargetType": ad_type, "Requirements": Expression(constraint)}])

    def _start_queries(self) -> subprocess.Popen[str]:
        """It runs as the caller, who can read this checkout, and HTCondor takes only a token file of one's own."""
        tokens = tempfile.mkdtemp(prefix="tokens-", dir=self.folder)
        Path(tokens, "token").touch(mode=0o600)
        Path(tokens, "token").write_text(self.domain.token("condor") + "\n")
        environment = self.domain.environment(SEC_TOKEN_DIRECTORY=tokens, SEC_TOKEN_SYSTEM_DIRECTORY=tokens)
        environment["PYTHONPYCACHEPREFIX"] = sys.pycache_prefix or ""
        return subprocess.Popen([sys.executable, "-P", QUERY_PROCESS, self.address], env=environment, cwd=self.folder,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True)
