"""One HTCondor daemon, run without a master so that it stays dead or frozen until told otherwise."""

import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path

from .account import as_account, make_folder, write_file
from .domain import SYSTEM_PATH
from .ports import is_listening, reserve_port
from .processes import kill_family, signal_family
from .waiting import DidNotHappen, wait_for

COMMON_SETTINGS = {
    "RELEASE_DIR": "/usr",
    "LIBEXEC": "/usr/libexec/condor",
    "LOG": "$(LOCAL_DIR)",
    "LOCK": "$(LOCAL_DIR)",
    "RUN": "$(LOCAL_DIR)",
    "SPOOL": "$(LOCAL_DIR)/spool",
    "EXECUTE": "$(LOCAL_DIR)/execute",
    "LOCAL_DISK_LOCK_DIR": "$(LOCAL_DIR)/locks",
    "BIND_ALL_INTERFACES": "false",
    "ENABLE_IPV6": "false",
    "USE_SHARED_PORT": "false",
    "USE_PROCD": "false",
    "BASE_CGROUP": "",
    "SEC_USE_FAMILY_SESSION": "false",
    "CONDOR_FSYNC": "false",
    "CREATE_CORE_FILES": "false",
    "MAIL": "/usr/bin/true",
    "COLLECTOR_BOOTSTRAP_SSL_CERTIFICATE": "false",
    # Answering a small query is cheaper than forking for it.
    "COLLECTOR_QUERY_WORKERS": "0",
    "SCHEDD_QUERY_WORKERS": "0",
    # By default a daemon shuns a collector that once failed it, for up to an hour.
    "DEAD_COLLECTOR_MAX_AVOIDANCE_TIME": "0",
}


class Daemon:
    def __init__(self, program: str, folder: Path, settings: Mapping[str, str]) -> None:
        self.program = program
        self.folder = make_folder(folder)
        self.port = reserve_port()
        self.address = f"127.0.0.1:{self.port}"
        self.settings = {"LOCAL_DIR": str(folder), **COMMON_SETTINGS, **settings}
        self.frozen = False
        self._process: subprocess.Popen[bytes] | None = None
        for name in ("spool", "execute"):
            make_folder(folder / name)

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def start(self) -> None:
        config = self._write_config()
        with open(self.folder / "output", "ab") as output:
            self._process = subprocess.Popen(
                as_account(self.program, "-f", "-p", str(self.port)), cwd=self.folder, start_new_session=True,
                env={"PATH": SYSTEM_PATH, "CONDOR_CONFIG": str(config)},
                stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        wait_for(f"{self.program} to listen", self._listens, poll=0.02)

    def kill(self) -> None:
        """SIGKILL, so that the daemon takes nothing back from its collector."""
        if self._process:
            kill_family(self._process.pid)
            self._process.wait()
            self._process = None
            self.frozen = False
            wait_for(f"the port of {self.program} to close", lambda: not is_listening(self.port), poll=0.02)

    def restart(self, **settings: str) -> None:
        self.kill()
        self.settings.update(settings)
        self.start()

    def reconfigure(self, **settings: str) -> None:
        """Unlike a restart, this keeps what the daemon holds. It takes effect a moment later."""
        assert self._process
        self.settings.update(settings)
        self._write_config()
        self._process.send_signal(signal.SIGHUP)

    def freeze(self) -> None:
        assert self._process
        self.frozen = True
        signal_family(self._process.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        if self._process and self.frozen:
            signal_family(self._process.pid, signal.SIGCONT)
            self.frozen = False

    def log(self) -> str:
        files = [*self.folder.glob("*Log"), self.folder / "output"]
        return "".join(path.read_text(errors="replace") for path in files)

    def _write_config(self) -> Path:
        return write_file(self.folder / "config", "".join(f"{key} = {value}\n" for key, value in self.settings.items()))

    def _listens(self) -> bool:
        if not self.running:
            raise DidNotHappen(f"{self.program} ended at start-up:\n{self.log()[-2000:]}")
        return is_listening(self.port)
