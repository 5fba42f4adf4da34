"""The stand-in Factory's cycle: read the requests, work the queues, advertise."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from ..ads import Ad
from ..collector import Collector
from ..domain import ToolFailed, TrustDomain
from .entry import Entry, Pilot, State, Trouble
from .keys import usual_key
from .requests import Rejected, Request, check_request, decrypt
from .startd import start_startd

FACTORY_USER = "gfactory"
FRONTEND_USER = "myvo"
OTHER_USER = "othervo"  # another customer, who may write to the collector too
CYCLE_SECONDS = 1.0

Attributes = dict[str, object]


class StandInFactory:
    def __init__(self, folder: Path, name: str, entries: Iterable[Entry]) -> None:
        self.folder = folder
        self.name = f"v1@{name}"
        self.domain = TrustDomain(folder, name)
        self.identity = f"{FACTORY_USER}@{name}"
        self.frontend_identity = f"{FRONTEND_USER}@{name}"
        staff, customers = f"condor@{name} {self.identity}", f"{self.frontend_identity} {OTHER_USER}@{name}"
        self.collector = Collector(folder / "collector", self.domain, {
            "ALLOW_READ": f"{staff} {customers}",
            "ALLOW_ADVERTISE_MASTER": f"{staff} {customers}",
            "ALLOW_DAEMON": f"{staff} {OTHER_USER}@{name}",
        })
        self.key = usual_key(name)
        self.entries = list(entries)
        self.entry = self.entries[0]
        self.credentials: dict[str, dict[str, str]] = {}  # each client's decrypted glideclientglobal
        self.rejections: list[str] = []
        self.reports_pilots = True  # whether glidefactoryclient ads go out
        self.advertise_in_pool: Callable[[list[Attributes]], None] | None = None  # for pilots' failure reports
        self.unremovable_pilots = 0  # it reports so many more as queued, for each client at each entry
        self.cycles = 0
        self.lock = threading.RLock()  # held through a cycle; take it to change the entries
        self._frontends = {FRONTEND_USER: self.frontend_identity}
        self._advertised: dict[object, Attributes] = {}
        self._crash: Exception | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self.collector.start()
        self.cycle()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self.collector.close()
        if self._thread.is_alive():
            self._thread.join()
        if self._crash:
            raise self._crash

    def pause(self) -> None:
        """Ends its cycles for good, and leaves its collector running."""
        self._stopping.set()
        self._thread.join()

    def full_name(self, entry: Entry) -> str:
        return f"{entry.name}@{self.name}"

    def requests(self) -> list[Ad]:
        """The glideclient ads in the collector at this moment."""
        return self.collector.query("glideclient")

    def cycle(self) -> None:
        ads = self.collector.query("glide.*")
        with self.lock:
            for entry in self.entries:  # It keeps its last count of a client that has no request left.
                for client in {ad.get("ClientName", "") for ad in ads if ad.get("ReqName") == self.full_name(entry)}:
                    entry.counted[client] = set()
            for ad in ads:
                try:
                    self._act_on(ad)
                except Rejected as reason:
                    self.rejections.append(f"{ad['Name']}: {reason}")
            self._advertise({ad["Name"] for ad in ads})
            for entry in self.entries:
                self._work_site(entry)
            self.cycles += 1

    def global_ad(self) -> Attributes:
        return {**self._header("glidefactoryglobal", self.name), **self._about()}

    def entry_ad(self, entry: Entry) -> Attributes:
        return {**self._header("glidefactory", self.full_name(entry)), **self._about(), "EntryName": entry.name,
                "GlideinMonitorTotalStatusHeld": len(entry.held), "GlideinConfigPerEntryMaxHeld": entry.max_held,
                **self._site_attributes(entry)}

    def client_ad(self, entry: Entry, client: str) -> Attributes:
        owners = {(client, each) for each in entry.counted.get(client, ())}
        idle, running, held = ([pilot for pilot in pilots if pilot.request.owner in owners]
                               for pilots in (entry.idle, entry.running, entry.held))
        wanted = entry.requests[client].ad["ReqIdleGlideins"] if client in entry.requests else 0
        waiting = sum(pilot.state is State.WAITING for pilot in idle)
        counts = {"Idle": len(idle), "Wait": waiting, "Pending": len(idle) - waiting, "Running": len(running),
                  "RunningCores": len(running), "Held": len(held), "StageIn": 0, "StageOut": 0, "IdleOther": 0}
        counts.update({key: counts[key] + self.unremovable_pilots for key in ("Idle", "Pending")})
        name = self.full_name(entry)
        glidein, factory = self.name.split("@")
        return {
            **self._header("glidefactoryclient", f"{name}@{client}"), **self._site_attributes(entry),
            "ReqGlidein": name, "ReqClientReqName": name, "ReqClientName": client,
            "ReqEntryName": entry.name, "ReqGlideinName": glidein, "ReqFactoryName": factory,
            **{f"GlideinMonitorStatus{key}": count for key, count in counts.items()},
            "GlideinMonitorRequestedIdle": wanted,
            "GlideinMonitorRequestedAdjustedIdle": 0 if entry.at_held_limit else wanted,
        }

    def slot_identity(self, entry: Entry, request: Request) -> Attributes:
        """What a pilot at this entry says of itself in its slot ads."""
        glidein, factory = self.name.split("@")
        return {
            "GLIDEIN_Entry_Name": entry.name, "GLIDEIN_Name": glidein, "GLIDEIN_Factory": factory,
            "GLIDEIN_Site": entry.name, "GLIDEIN_Schedd": "schedd_glideins@127.0.0.1",
            "GLIDECLIENT_Name": request.owner[0], "GLIDECLIENT_Group": request.ad["GroupName"],
            "GLIDEIN_CredentialIdentifier": request.owner[1],
        }

    def _run(self) -> None:
        try:
            while not self._stopping.wait(CYCLE_SECONDS):
                if not self.collector.frozen:
                    with contextlib.suppress(ToolFailed):  # a test has taken the collector away
                        self.cycle()
        except Exception as error:
            self._crash = error
        finally:  # the startds die with this thread, and their jobs could not be traced after that
            for pilot in (pilot for entry in self.entries for pilot in entry.pilots):
                if pilot.startd:
                    pilot.startd.kill()

    def _act_on(self, ad: Ad) -> None:
        if ad.get("GlideinMyType") == "glideclientglobal":
            self.credentials[ad["ClientName"]] = decrypt(ad, self.key, self._frontends)
        elif ad.get("GlideinMyType") == "glideclient":
            for entry in self.entries:
                if ad.get("ReqGlidein") == self.full_name(entry):
                    entry.serve(check_request(ad, self.key, self._frontends))

    def _work_site(self, entry: Entry) -> None:
        entry.clear_held()
        if entry.trouble is Trouble.UNREACHABLE:
            return
        for pilot in entry.idle:
            if entry.trouble is Trouble.REFUSES:
                if self.cycles % 3 == 0:  # so that some counts find none held
                    pilot.state = State.HELD
            elif pilot.state is State.WAITING:
                pilot.state = State.QUEUED
            elif len(entry.running) < entry.capacity:
                self._start_pilot(entry, pilot)

    def _start_pilot(self, entry: Entry, pilot: Pilot) -> None:
        folder = self.folder / f"glidein_{entry.name}_{pilot.number}"
        identity = self.slot_identity(entry, pilot.request)
        if entry.trouble is None:
            pilot.startd = start_startd(folder, pilot.request, {**entry.node, **identity})
        elif entry.trouble is Trouble.FAILS_VALIDATION and self.advertise_in_pool:
            self.advertise_in_pool([{
                **identity, "Name": f"{folder.name}@node", "State": "Drained", "Activity": "Retiring", "Cpus": 1,
                "Memory": 1, "GLIDEIN_ClusterId": pilot.number, "GLIDEIN_ProcId": 0, "GLIDEIN_Failed": True,
                "GLIDEIN_EXIT_CODE": 1, "GLIDEIN_LAST_SCRIPT": "client_group/unfit.sh"}])
        pilot.state = State.RUNNING

    def _advertise(self, listed: set[str]) -> None:
        """Sends only what has changed or what the collector has lost, to spare the processor."""
        offers = [self.global_ad(), *map(self.entry_ad, self.entries)]
        reports = [self.client_ad(entry, client) for entry in self.entries for client in entry.requests]
        for command, ads in (("UPDATE_AD_GENERIC", offers), ("UPDATE_LICENSE_AD", reports * self.reports_pilots)):
            due = [ad for ad in ads if ad["Name"] not in listed or self._advertised.get(ad["Name"]) != ad]
            self.collector.advertise(command, due, user=FACTORY_USER)
            self._advertised.update((ad["Name"], ad) for ad in due)

    @staticmethod
    def _header(ad_type: str, name: str) -> Attributes:
        return {"MyType": ad_type, "GlideinMyType": ad_type, "Name": name, "GlideinWMSVersion": "glideinWMS v3.10.17",
                "ClassAdLifetime": 86400}

    def _about(self) -> Attributes:
        glidein, factory = self.name.split("@")
        return {"GlideinName": glidein, "FactoryName": factory, "SupportedSignTypes": "sha1,sha256",
                **self.key.attributes()}

    @staticmethod
    def _site_attributes(entry: Entry) -> Attributes:
        return {
            "GLIDEIN_Site": entry.name,
            "GLIDEIN_Gatekeeper": f"{entry.name}.invalid {entry.name}.invalid:9619",
            "GLIDEIN_GridType": "condor",
            "GLIDEIN_TrustDomain": "grid",
            "GLIDEIN_SupportedAuthenticationMethod": "scitoken",
            "GLIDEIN_Supported_VOs": "MYVO,OTHERVO",
            "GLIDEIN_CPUS": "1",
            "GLIDEIN_In_Downtime": False,
            "GlideinParamCONDOR_VERSION": "default",
            "GlideinParamGLIDEIN_Collector": "Fake",
            **entry.attributes,
        }
