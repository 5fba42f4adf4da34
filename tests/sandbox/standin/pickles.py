"""Reads the pickles of the 3.11 request format, into stand-ins for GlideinWMS's classes."""

import base64
import hashlib
import io
import pickle
from typing import Any

from ..tokens import read_jwt


class Credential:
    ending = ""
    _string: bytes
    _purpose: tuple[str, str | None]
    path: str
    trust_domain: str
    security_class: str

    @property
    def text(self) -> str:
        return self._string.decode()

    @property
    def purpose(self) -> str:
        return self._purpose[0]

    @property
    def file_name(self) -> str:
        """Under which a Factory stores it, and a pilot finds it."""
        return f"credential_{self._purpose[1] or self.purpose}_{self.path}.{self.ending}"


class SciToken(Credential):
    ending = "scitoken"

    @property
    def id(self) -> str:
        seed = f"{read_jwt(self.text)[1].get('sub')}{self.purpose}{self.trust_domain}{self.security_class}scitoken"
        return base64.b32encode(hashlib.md5(seed.encode()).digest()).decode()[:8]


class IdToken(Credential):
    ending = "idtoken"


class X509Cert(Credential):
    ending = "pem"


class TextCredential(Credential):
    ending = "txt"


class AuthenticationSet:
    _required_types: set[str]

    def __contains__(self, word: str) -> bool:
        return word in self._required_types


PACKAGE = "glideinwms.lib.credentials"
CLASSES: dict[tuple[str, str], type] = {
    **{(PACKAGE, each.__name__): each for each in (SciToken, IdToken, X509Cert, TextCredential, AuthenticationSet)},
    (PACKAGE, "CredentialPurpose"): str,
    (PACKAGE, "CredentialType"): str,
    ("builtins", "set"): set,
}


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return CLASSES[module, name]


def read_parameter(plain: bytes) -> Any:
    """As a 3.11 Factory does: text if it is UTF-8, and else a pickle."""
    try:
        return plain.decode()
    except UnicodeDecodeError:
        return _Reader(io.BytesIO(plain)).load()
