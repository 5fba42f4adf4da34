"""One entry: a site, and the Factory's queue of pilots for it."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..daemon import Daemon
from .requests import Rejected, Request

SUBMISSIONS_PER_CYCLE = 100
REMOVALS_PER_CYCLE = 5


class State(enum.Enum):
    WAITING = "not yet at the site"
    QUEUED = "queued at the site"
    RUNNING = "running"
    HELD = "held"


class Trouble(enum.Enum):
    """What a sick site does with pilots. One that never starts any is a site with no capacity."""
    UNREACHABLE = "leaves them waiting"
    REFUSES = "has them held"
    ISOLATES = "runs them where they cannot reach the pool"
    FAILS_VALIDATION = "runs them until a script fails, which they report to the pool"


# The states that each removal may take pilots from, in the order tried. Any other word removes nothing.
TIERS = {
    "WAIT": [State.WAITING],
    "IDLE": [State.WAITING, State.QUEUED],
    "ALL": [State.WAITING, State.QUEUED, State.RUNNING],
}


@dataclass(eq=False)
class Pilot:
    number: int
    request: Request
    state: State = State.WAITING
    startd: Daemon | None = None
    has_submit_token: bool = False  # among its input files, where any job can read it


@dataclass
class Entry:
    name: str
    attributes: Mapping[str, object] = field(default_factory=dict)
    capacity: int = 0  # the site runs this many pilots, and is too busy for the rest
    trouble: Trouble | None = None
    max_held: int = 1000
    node: Mapping[str, object] = field(default_factory=dict)  # what its pilots publish, and its ad does not
    pilots: list[Pilot] = field(default_factory=list)
    removed: list[Pilot] = field(default_factory=list)
    requests: dict[str, Request] = field(default_factory=dict)  # the last accepted from each client
    counted: dict[str, set[str]] = field(default_factory=dict)  # the ids that had a request, by client
    token_files: set[str] = field(default_factory=set)  # the clients whose SciToken the Factory has stored
    submitted: int = 0

    @property
    def idle(self) -> list[Pilot]:
        return [pilot for pilot in self.pilots if pilot.state in (State.WAITING, State.QUEUED)]

    @property
    def running(self) -> list[Pilot]:
        return [pilot for pilot in self.pilots if pilot.state is State.RUNNING]

    @property
    def held(self) -> list[Pilot]:
        return [pilot for pilot in self.pilots if pilot.state is State.HELD]

    @property
    def at_held_limit(self) -> bool:
        return len(self.held) >= self.max_held

    def clear_held(self) -> None:
        """The Factory's housekeeping, which makes the count of held pilots swing."""
        for pilot in self.held[:REMOVALS_PER_CYCLE]:
            self.pilots.remove(pilot)

    def serve(self, request: Request) -> None:
        client = request.ad["ClientName"]
        if request.brings_token:
            self.token_files.add(client)
        elif self.attributes.get("GLIDEIN_SupportedAuthenticationMethod") != "grid_proxy":
            if client not in self.token_files and request.ad["ReqMaxGlideins"] > 0:
                raise Rejected("it has no SciToken")
        if request.brings_token or request.ad["ReqMaxGlideins"] > 0 or client not in self.requests:
            self.requests[client] = request
        self.counted.setdefault(client, set()).add(request.owner[1])
        own = [pilot for pilot in self.pilots if pilot.request.owner == request.owner and pilot.state is not State.HELD]
        own_idle = sum(pilot.state is not State.RUNNING for pilot in own)
        lacking = min(request.ad["ReqIdleGlideins"] - own_idle, request.ad["ReqMaxGlideins"] - len(own))
        if lacking > 0 and not self.at_held_limit:
            self.submit(request, min(lacking, SUBMISSIONS_PER_CYCLE))
        else:
            self._remove_excess(request, own)

    def submit(self, request: Request, count: int, state: State = State.WAITING) -> None:
        leaks = ("3.11" in str(self.attributes.get("GlideinWMSVersion")) and not request.is_3_11
                 and request.ad["ClientName"] in self.token_files)
        for _ in range(count):
            self.submitted += 1
            self.pilots.append(Pilot(self.submitted, request, state, has_submit_token=leaks))

    def _remove_excess(self, request: Request, own: list[Pilot]) -> None:
        """The excess is counted over every group's pilots, but taken from the request's own."""
        removal = request.ad.get("ReqRemoveExcess", "NO")
        wanted, maximum = request.ad["ReqIdleGlideins"], request.ad["ReqMaxGlideins"]
        margin = request.ad["ReqRemoveExcessMargin"]
        excess = len(self.idle) - wanted - margin
        if removal == "ALL" and len(self.pilots) > maximum + margin and len(self.running) + wanted > maximum:
            excess = len(self.pilots) - maximum - margin
        tiers = ([pilot for pilot in own if pilot.state is state] for state in TIERS.get(removal, []))
        for pilot in next(filter(None, tiers), [])[:max(0, min(excess, REMOVALS_PER_CYCLE))]:
            if pilot.startd:
                pilot.startd.kill()
            self.removed.append(pilot)
            self.pilots.remove(pilot)
