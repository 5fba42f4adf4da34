"""The Factory's RSA key, and the decryption of what a Frontend sends under it."""

import functools
import hashlib
import re

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

KEY_CODE = re.compile(rb"cypher:aes_256_cbc,key:([0-9a-f]{64}),iv:([0-9a-f]{32})")


class SessionKey:
    def __init__(self, key: bytes, iv: bytes) -> None:
        self._cipher = Cipher(algorithms.AES(key), modes.CBC(iv))

    def decrypt(self, hex_text: str) -> bytes:
        decryptor, unpadder = self._cipher.decryptor(), PKCS7(128).unpadder()
        padded = decryptor.update(bytes.fromhex(hex_text)) + decryptor.finalize()
        return unpadder.update(padded) + unpadder.finalize()


class FactoryKey:
    def __init__(self) -> None:
        self._private = rsa.generate_private_key(65537, 2048)
        self.pem = self._private.public_key().public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo).decode()
        self.id = hashlib.md5(f"RSA {self.pem}".encode()).hexdigest()

    def attributes(self) -> dict[str, object]:
        return {"PubKeyType": "RSA", "PubKeyID": self.id, "PubKeyValue": self.pem}

    def open(self, key_code: str) -> SessionKey:
        """Takes only what a 3.10 Factory takes; raises ValueError otherwise."""
        oaep = padding.OAEP(padding.MGF1(hashes.SHA1()), hashes.SHA1(), None)
        parts = KEY_CODE.fullmatch(self._private.decrypt(bytes.fromhex(key_code), oaep))
        if not parts:
            raise ValueError("the key code does not parse")
        return SessionKey(bytes.fromhex(parts[1].decode()), bytes.fromhex(parts[2].decode()))


@functools.cache
def usual_key(factory: str) -> FactoryKey:
    """One for each name, in all the labs of a process, since making a key costs as much as starting the daemons."""
    return FactoryKey()
