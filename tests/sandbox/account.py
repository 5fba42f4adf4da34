"""The unprivileged account that owns the daemons, their files and the jobs.

HTCondor refuses jobs from root and from `condor`, so root hands everything to `daemon`.
Anyone else is the account.
"""

import os
import pwd
from pathlib import Path

IS_ROOT = os.geteuid() == 0
ACCOUNT = pwd.getpwnam("daemon") if IS_ROOT else pwd.getpwuid(os.geteuid())


def as_account(*command: str) -> list[str]:
    """Wraps a command so that it runs as the account, and dies with the thread that starts it."""
    switch = [f"--reuid={ACCOUNT.pw_uid}", f"--regid={ACCOUNT.pw_gid}", "--clear-groups"] if IS_ROOT else []
    return ["setpriv", *switch, "--pdeathsig=KILL", *command]


def hand_over(path: Path) -> Path:
    if IS_ROOT:
        os.chown(path, ACCOUNT.pw_uid, ACCOUNT.pw_gid)
    return path


def make_folder(path: Path) -> Path:
    if not path.parent.exists():
        make_folder(path.parent)
    path.mkdir(exist_ok=True)
    return hand_over(path)


def write_file(path: Path, content: str | bytes) -> Path:
    """Writes a file that only the account can read, as HTCondor demands of keys and tokens."""
    make_folder(path.parent)
    path.touch(mode=0o600)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return hand_over(path)
