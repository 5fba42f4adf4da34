"""X.509 certificates for servers, and for the authorities that sign them."""

import datetime
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from .account import write_file


class Certificate:
    def __init__(self, folder: Path, name: str, issuer: "Certificate | None" = None) -> None:
        self.key: ec.EllipticCurvePrivateKey = ec.generate_private_key(ec.SECP256R1())
        self.subject: x509.Name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        signed = (x509.CertificateBuilder((issuer or self).subject, self.subject, self.key.public_key(),
                                          x509.random_serial_number(), now - day, now + day)
                  .add_extension(x509.BasicConstraints(issuer is None, None), True)
                  .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), False)
                  .sign((issuer or self).key, hashes.SHA256()))
        pem = serialization.Encoding.PEM
        self.file = str(write_file(folder / f"{name}.crt", signed.public_bytes(pem)))
        self.key_file = str(write_file(folder / f"{name}.key", self.key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())))
