"""The checks that a Factory makes before it acts on a Frontend's ads."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..ads import Ad
from .keys import FactoryKey
from .pickles import AuthenticationSet, IdToken, read_parameter

SECURITY_CLASS = "frontend"
SAFE_NAME = re.compile(r"[A-Za-z0-9._@-]+")
REQUIRED_TEXT = ("ReqName", "ReqGlidein", "ClientName", "GroupName", "WebURL", "WebSignType", "WebDescriptFile",
                 "WebDescriptSign", "WebGroupURL", "WebGroupDescriptFile", "WebGroupDescriptSign")
REQUIRED_NUMBERS = ("ReqIdleGlideins", "ReqMaxGlideins", "ReqRemoveExcessMargin")


class Rejected(Exception):
    """A real Factory would skip this ad, or stumble over it."""


@dataclass(frozen=True)
class Request:
    ad: Ad
    secrets: dict[str, Any]  # text, or what a pickle held

    @property
    def is_3_11(self) -> bool:
        """The stand-in Frontend sends only text, even where it marks a request as 3.11's."""
        return isinstance(self.secrets.get("AuthSet"), AuthenticationSet)

    @property
    def owner(self) -> tuple[str, str]:
        """What a Factory tracks pilots by, there being one security class here."""
        if self.is_3_11:
            return self.ad["ClientName"], self.secrets["RequestCredentials"][-1].id
        return self.ad["ClientName"], self.secrets.get("SubmitProxy") or self.secrets["ScitokenId"]

    @property
    def brings_token(self) -> bool:
        return self.is_3_11 or "frontend_scitoken" in self.secrets

    @property
    def parameters(self) -> dict[str, object]:
        return {name.removeprefix("GlideinParam"): self.ad[name] for name in self.ad if name.startswith("GlideinParam")}

    @property
    def pilot_token(self) -> str | None:
        if self.is_3_11:
            return next((each.text for each in self.secrets["PayloadCredentials"] if isinstance(each, IdToken)), None)
        return self.secrets.get(self.ad["ReqGlidein"].split("@")[0] + ".idtoken")


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise Rejected(complaint)


def decrypt(ad: Ad, key: FactoryKey, frontends: Mapping[str, str]) -> dict[str, Any]:
    """Returns the encrypted parameters of either kind of ad. `frontends` maps security names to identities."""
    _require(ad.get("ReqPubKeyID") == key.id, "it is not for the current key")
    try:
        session = key.open(ad["ReqEncKeyCode"])
        identity = session.decrypt(ad["ReqEncIdentity"]).decode()
        secrets = {name.removeprefix("GlideinEncParam"): read_parameter(session.decrypt(ad[name]))
                   for name in ad if name.startswith("GlideinEncParam")}
    except (KeyError, TypeError, ValueError) as error:
        raise Rejected(f"it does not decrypt: {error!r}") from None
    _require(identity == ad.get("AuthenticatedIdentity"), f"it claims to be from {identity}, and is not")
    _require(frontends.get(secrets.get("SecurityName", "")) == identity, f"{identity} may not use that security name")
    return secrets


def check_request(ad: Ad, key: FactoryKey, frontends: Mapping[str, str]) -> Request:
    """Checks a glideclient ad for an entry that takes SciTokens or proxies."""
    for name in REQUIRED_TEXT:
        _require(isinstance(ad.get(name), str), f"{name} is not a string")
    for name in REQUIRED_NUMBERS:
        _require(type(ad.get(name)) is int and ad[name] >= 0, f"{name} is not a count")
    for name in ("Name", "ClientName"):
        _require(SAFE_NAME.fullmatch(ad[name]), f"{name} has a forbidden character")
    _require(ad["WebSignType"] == "sha1", "a pilot can verify only sha1")
    secrets = decrypt(ad, key, frontends)
    _require("x509_proxy_0" not in secrets, "it uses a retired protocol")
    _require(secrets.get("SecurityClass") == SECURITY_CLASS, "its security class maps to no user")
    request = Request(ad, secrets)
    if request.is_3_11:
        _require("scitoken" in secrets["AuthSet"] and secrets.get("RequestCredentials"), "it has no SciToken")
        for name in ("PayloadCredentials", "SecurityParameters"):
            _require(isinstance(secrets.get(name), list), f"{name} is not a list")
    else:
        _require(secrets.get("ScitokenId") or secrets.get("SubmitProxy"), "without an id no pilot could be counted")
    return request
