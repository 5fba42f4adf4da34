"""IDTOKENS and SciTokens, made here so that they can also be wrong or expired."""

import base64
import hmac
import itertools
import json
import secrets
import time
from typing import Any

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _jwt(header: dict[str, Any], payload: dict[str, Any], key: bytes) -> str:
    signed = ".".join(_encode(json.dumps(part).encode()) for part in (header, payload))
    return f"{signed}.{_encode(hmac.digest(key, signed.encode(), 'sha256'))}"


def _validity(lifetime: int) -> dict[str, Any]:
    now = int(time.time())
    return {"iat": now - 7200, "exp": now + lifetime, "jti": secrets.token_hex(16)}


def read_jwt(token: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the header and the claims, without checking the signature."""
    header, claims = (json.loads(base64.urlsafe_b64decode(part + "==")) for part in token.split(".")[:2])
    return header, claims


class SigningKey:
    def __init__(self, name: str) -> None:
        self.name = name
        self._password = secrets.token_hex(32).encode()

    def file_content(self) -> bytes:
        return bytes(a ^ b for a, b in zip(self._password, itertools.cycle(b"\xde\xad\xbe\xef")))

    def sign(self, subject: str, issuer: str, lifetime: int = 86400, **claims: str) -> str:
        password = self._password * (2 if self.name == "POOL" else 1)
        key = HKDF(SHA256(), 32, b"htcondor", b"master jwt").derive(password)
        payload = {"sub": subject, "iss": issuer, **_validity(lifetime), **claims}
        return _jwt({"alg": "HS256", "kid": self.name}, payload, key)


def scitoken(lifetime: int = 86400) -> str:
    """A token of the right shape. Only a site would check its signature, and there is none here."""
    payload = {"sub": "pilot", "iss": "https://issuer.invalid", "scope": "compute.create", **_validity(lifetime)}
    return _jwt({"alg": "HS256", "typ": "JWT"}, payload, secrets.token_bytes(32))
