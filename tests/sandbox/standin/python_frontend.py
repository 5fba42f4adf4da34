"""A stand-in for the Python Frontend: its ads under its names and ids, with numbers that a test dictates."""

import base64
import hashlib
import secrets
from collections.abc import Mapping
from pathlib import Path

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from ..tokens import read_jwt
from ..waiting import wait_for
from .factory import FRONTEND_USER, Attributes, StandInFactory
from .requests import REQUIRED_TEXT, SECURITY_CLASS

CLIENT = "myvo.main"


class StandInPythonFrontend:
    """As 3.11 it has that release's ids and marks, but sends no pickles, which the stand-in Factory could not read."""

    def __init__(self, factory: StandInFactory, token_file: Path, release: str = "3.10") -> None:
        self._factory = factory
        self._token = token_file.read_text().strip()
        self._is_3_11 = release == "3.11"
        essence = f"{read_jwt(self._token)[1]['sub']}requestgrid{SECURITY_CLASS}scitoken"
        digest = hashlib.md5((essence if self._is_3_11 else str(token_file)).encode()).digest()
        self.credential_id = base64.b32encode(digest).decode()[:8]

    def publish(self, requests: Mapping[str, tuple[int, int, int]], removal: str = "NO") -> None:
        """`requests` gives each site's idle jobs, ReqIdleGlideins and ReqMaxGlideins."""
        mark = secrets.token_hex(8)
        ads = [self._ad("glideclientglobal", self._factory.name, mark, {})]
        for site, (jobs, idle, maximum) in requests.items():
            if self._is_3_11 and maximum == 0:
                continue
            entry = f"{site}@{self._factory.name}"
            sealed = {"SecurityClass": SECURITY_CLASS, "ScitokenId": self.credential_id,
                      "frontend_scitoken": self._token, **({"AuthSet": "a pickle"} if self._is_3_11 else {})}
            ads.append({
                **dict.fromkeys(REQUIRED_TEXT, "-"),
                **self._ad("glideclient", f"{self.credential_id}_{entry}", mark, sealed),
                "WebSignType": "sha1", "ReqName": entry, "ReqGlidein": entry, "ReqIdleGlideins": idle,
                "ReqMaxGlideins": maximum, "ReqRemoveExcess": removal, "ReqRemoveExcessMargin": 0,
                "GlideinMonitorIdleAll": jobs, "GlideinMonitorIdle": jobs, "GlideinConfigGroupMaxIdlePerEntry": 100,
            })
        collector = self._factory.collector
        collector.advertise("UPDATE_MASTER_AD", ads, user=FRONTEND_USER)
        wait_for("the collector to store the stand-in's ads",
                 lambda: len(collector.query("glideclient.*", f'StandInCycle == "{mark}"')) == len(ads))

    def stop(self) -> None:
        self._factory.collector.invalidate("INVALIDATE_MASTER_ADS", "glideclient", f'ClientName == "{CLIENT}"')
        wait_for("the stand-in's ads to go", lambda: not self._factory.collector.query("glideclient.*"))

    def _ad(self, ad_type: str, name: str, mark: str, sealed: Mapping[str, str]) -> Attributes:
        key, iv = secrets.token_bytes(32), secrets.token_bytes(16)

        def encrypt(text: str) -> str:
            padder, encryptor = PKCS7(128).padder(), Cipher(algorithms.AES(key), modes.CBC(iv)).encryptor()
            return (encryptor.update(padder.update(text.encode()) + padder.finalize()) + encryptor.finalize()).hex()

        public = serialization.load_pem_public_key(self._factory.key.pem.encode())
        assert isinstance(public, rsa.RSAPublicKey)
        key_code = public.encrypt(f"cypher:aes_256_cbc,key:{key.hex()},iv:{iv.hex()}".encode(),
                                  padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA1(), None))
        return {
            "MyType": ad_type, "GlideinMyType": ad_type, "Name": f"{name}@{CLIENT}", "StandInCycle": mark,
            "GlideinWMSVersion": "glideinWMS UNKNOWN", "ClientName": CLIENT, "FrontendName": "myvo",
            "GroupName": "main", "FrontendHAMode": "master", "ReqPubKeyID": self._factory.key.id,
            "ReqEncKeyCode": key_code.hex(), "ReqEncIdentity": encrypt(self._factory.frontend_identity),
            **{f"GlideinEncParam{each}": encrypt(value)
               for each, value in {"SecurityName": FRONTEND_USER, **sealed}.items()},
        }
