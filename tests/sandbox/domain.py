"""A trust domain: its signing keys, who may do what in it, and HTCondor's tools run as its members."""

import subprocess
from pathlib import Path

from .account import as_account, make_folder, write_file
from .tokens import SigningKey

SYSTEM_PATH = "/usr/bin:/usr/sbin"


class ToolFailed(Exception):
    """One of HTCondor's tools exited with an error, or did not end."""


def token_settings(tokens: Path, keys: Path) -> dict[str, str]:
    """IDTOKENS and nothing else. Whoever sees the signing keys needs no token, so clients get an empty `keys`."""
    return {
        "SEC_DEFAULT_AUTHENTICATION": "REQUIRED",
        "SEC_DEFAULT_AUTHENTICATION_METHODS": "IDTOKENS",
        "SEC_CLIENT_AUTHENTICATION_METHODS": "IDTOKENS",
        "SEC_DEFAULT_INTEGRITY": "REQUIRED",
        "SEC_TOKEN_DIRECTORY": str(tokens),
        "SEC_TOKEN_SYSTEM_DIRECTORY": str(tokens),
        "SEC_PASSWORD_DIRECTORY": str(keys),
        "SEC_TOKEN_POOL_SIGNING_KEY_FILE": str(keys / "POOL"),
        "NETWORK_INTERFACE": "127.0.0.1",
    }


class TrustDomain:
    def __init__(self, folder: Path, name: str) -> None:
        self.folder = make_folder(folder)
        self.name = name
        self._key = self.add_key("POOL")
        self._no_keys = make_folder(folder / "no-keys")

    def add_key(self, name: str) -> SigningKey:
        key = SigningKey(name)
        write_file(self.folder / "keys" / name, key.file_content())
        return key

    def token(self, user: str, lifetime: int = 86400, **claims: str) -> str:
        return self._key.sign(f"{user}@{self.name}", self.name, lifetime, **claims)

    def wrong_token(self, user: str) -> str:
        """Right in every claim, but signed with a key that the daemons do not have."""
        return SigningKey("POOL").sign(f"{user}@{self.name}", self.name)

    def daemon_settings(self) -> dict[str, str]:
        return {
            **token_settings(self._token_folder("condor"), self.folder / "keys"),
            "TRUST_DOMAIN": self.name,
            "UID_DOMAIN": self.name,
        }

    def environment(self, user: str = "condor", **settings: str) -> dict[str, str]:
        """All that a client needs to act as that user."""
        settings = {**token_settings(self._token_folder(user), self._no_keys), "UID_DOMAIN": self.name, **settings}
        return {"PATH": SYSTEM_PATH, "CONDOR_CONFIG": "ONLY_ENV",
                **{f"_CONDOR_{name}": value for name, value in settings.items()}}

    def run(self, *command: str, user: str = "condor", stdin: str = "", **settings: str) -> str:
        try:
            result = subprocess.run(
                as_account(*command), env=self.environment(user, **settings), cwd=self.folder, input=stdin,
                capture_output=True, encoding="utf-8", errors="surrogateescape", timeout=30, start_new_session=True)
        except subprocess.TimeoutExpired as error:
            raise ToolFailed(str(error)) from None
        if result.returncode != 0:
            raise ToolFailed(f"{' '.join(command)}: {result.stderr.strip() or result.stdout.strip()}")
        return result.stdout

    def _token_folder(self, user: str) -> Path:
        folder = self.folder / "tokens" / user
        if not folder.exists():
            write_file(folder / "token", self.token(user) + "\n")
        return folder
