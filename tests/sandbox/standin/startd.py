"""A running pilot: a real condor_startd whose only credential is the IDTOKEN in the request."""

from collections.abc import Mapping
from pathlib import Path

from ..account import make_folder, write_file
from ..ads import literal
from ..daemon import Daemon
from ..domain import token_settings
from ..tokens import read_jwt
from .requests import Rejected, Request
from .stage import PilotSetup

# No probe of the host, which would take time and differ from one to the next.
BARE_STARTD = {
    "RUNBENCHMARKS": "false",
    "STARTD_DETECT_GPUS": "",
    "MOUNT_UNDER_SCRATCH": "",
    "ENABLE_URL_TRANSFERS": "false",
    "JAVA": "",
    "DOCKER": "",
    "SINGULARITY": "",
}


def start_startd(folder: Path, request: Request, published: Mapping[str, object]) -> Daemon:
    """`published` holds the node's slot attributes, and those by which a Frontend knows its pilots."""
    if not (token := request.pilot_token):
        raise Rejected("the pilot has no IDTOKEN to join the pool with")
    write_file(folder / "tokens" / "pilot", token + "\n")
    setup = PilotSetup(folder / "stage", request.ad, request.parameters)
    config = setup.config
    attributes = {**setup.slot_attributes(), **{name: literal(value) for name, value in published.items()}}
    startd = Daemon("condor_startd", folder, {
        **token_settings(folder / "tokens", make_folder(folder / "no-keys")),
        **BARE_STARTD,
        **attributes,
        "STARTD_ATTRS": " ".join(attributes),
        "STARTD_NAME": folder.name,
        "COLLECTOR_HOST": ",".join(group.split(",")[0] for group in config["GLIDEIN_Collector"].split(";")),
        "TRUST_DOMAIN": read_jwt(token)[1]["iss"],
        "START": " && ".join(f"({config.get(f'GLIDECLIENT_{key}', 'true')})" for key in ("Start", "Group_Start")),
        # The schedd proves itself with the claim's secret, since a pilot has no key to check tokens with.
        "ALLOW_DAEMON": "submit-side@matchsession",
        "ALLOW_WRITE": "submit-side@matchsession",
        "NUM_CPUS": "1",
        "MEMORY": config.get("GLIDEIN_MaxMemMBs", "4096"),
        "NUM_SLOTS": "1",
        "NUM_SLOTS_TYPE_1": "1",
        "SLOT_TYPE_1": "100%",
        "SLOT_TYPE_1_PARTITIONABLE": "false",
        "UPDATE_INTERVAL": "2",
    })
    startd.start()
    return startd
