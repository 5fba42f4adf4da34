"""What a request in a Factory's collector says about removal."""

import re

from .ads import Ad

LEASE = re.compile(r'ifThenElse\(time\(\) < (\d+), ?"(?:WAIT|IDLE|ALL)", ?"NO"\)')


def removal(request: Ad) -> str:
    """The word that a Factory would read now."""
    return str(request["ReqRemoveExcess"])


def is_revoked(request: Ad) -> bool:
    """True of a plain NO only. A lapsed lease also reads NO, but shows no action on Glidepath's part."""
    return request.source["ReqRemoveExcess"] == '"NO"'


def lease_end(request: Ad) -> int | None:
    lease = LEASE.fullmatch(request.source["ReqRemoveExcess"])
    return int(lease[1]) if lease else None
