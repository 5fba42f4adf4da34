"""A root that runs under systemd-nspawn. It shares the test's network, and so reaches the lab on loopback."""

import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from sandbox.processes import family, kill_family
from sandbox.waiting import PATIENCE, DidNotHappen, wait_for


class Machine:
    def __init__(self, root: Path, log: Path, options: Sequence[str], command: Sequence[str]) -> None:
        self.root = root
        self.log = log
        (root / "etc/hostname").write_text("frontend\n")
        (root / "etc/hosts").write_text("127.0.0.1 localhost\n127.0.1.1 frontend\n")
        with open(log, "wb") as file:
            self._nspawn = subprocess.Popen(
                ["systemd-nspawn", "--quiet", "--directory", str(root), "--machine=frontend", "--register=no",
                 "--keep-unit", "--console=pipe", "--link-journal=no", "--resolv-conf=off", "--timezone=off",
                 *options, "--", *command],
                stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True)
        self.first_process = wait_for("the machine's first process", self._find_first_process, poll=0.05)

    def attempt(self, script: str, *nsenter: str) -> subprocess.CompletedProcess[str]:
        """Runs shell commands inside, as root."""
        return subprocess.run(
            ["nsenter", f"--target={self.first_process}", "--mount", "--uts", "--ipc", "--pid", *nsenter,
             "sh", "-ec", script],
            env={"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "DEBIAN_FRONTEND": "noninteractive"},
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=3 * PATIENCE)

    def run(self, script: str) -> str:
        result = self.attempt(script)
        if result.returncode != 0:
            raise DidNotHappen(f"{script} exited {result.returncode}:\n{result.stdout}{result.stderr}")
        return result.stdout.strip()

    def unit(self, name: str) -> str:
        """A property of glidepath.service."""
        return self.run(f"systemctl show --value --property={name} glidepath")

    def signal(self, number: signal.Signals) -> None:
        os.kill(self.first_process, number)

    def exit_status(self) -> int:
        return self._nspawn.wait(PATIENCE)

    def close(self) -> None:
        if self._nspawn.poll() is None:
            self.signal(signal.SIGKILL)
        try:
            self.exit_status()
        finally:
            kill_family(self._nspawn.pid)

    def _find_first_process(self) -> int | None:
        if self._nspawn.poll() is not None:
            raise DidNotHappen(f"systemd-nspawn ended:\n{self.log.read_text()}")
        return next((each.pid for each in family(self._nspawn.pid)
                     if each.parent == self._nspawn.pid and each.name in ("systemd", "tini", "glidepath")), None)
