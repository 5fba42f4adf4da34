"""One HTCondor daemon, run without a master so that it stays dead or frozen until told otherwise."""

import os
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

# `./dev test versions` sets this to put each collector and schedd behind a condor_shared_port of its own.
USE_SHARED_PORT = bool(os.environ.get("SANDBOX_SHARED_PORT"))
SHARED_PORT_IDS = {"condor_collector": "collector", "condor_schedd": "schedd"}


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
        self._socket: Path | None = None
        self._shared_port: Daemon | None = None
        if USE_SHARED_PORT and program in SHARED_PORT_IDS:
            self._socket = make_folder(folder / "sockets") / SHARED_PORT_IDS[program]
            self.settings.update(USE_SHARED_PORT="true", DAEMON_SOCKET_DIR=str(self._socket.parent),
                                 SHARED_PORT_DAEMON_AD_FILE=str(folder / "shared_port_ad"))

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def start(self) -> None:
        config = self._write_config()
        if self._socket and not (self._shared_port and self._shared_port.running):
            self._start_shared_port()
        endpoint = ("-sock", self._socket.name) if self._socket else ("-p", str(self.port))
        with open(self.folder / "output", "ab") as output:
            self._process = subprocess.Popen(
                as_account(self.program, "-f", *endpoint), cwd=self.folder, start_new_session=True,
                env={"PATH": SYSTEM_PATH, "CONDOR_CONFIG": str(config)},
                stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        wait_for(f"{self.program} to listen", self._listens, poll=0.02)

    def kill(self) -> None:
        """SIGKILL, so that the daemon takes nothing back from its collector. Its shared port stays open."""
        if self._process:
            kill_family(self._process.pid)
            self._process.wait()
            self._process = None
            self.frozen = False
            if self._socket:
                self._socket.unlink(missing_ok=True)
            else:
                wait_for(f"the port of {self.program} to close", lambda: not is_listening(self.port), poll=0.02)

    def close(self) -> None:
        self.kill()
        if self._shared_port:
            self._shared_port.kill()

    def restart(self, **settings: str) -> None:
        self.close()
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
        files = [*self.folder.glob("**/*Log"), self.folder / "output"]
        return "".join(path.read_text(errors="replace") for path in files)

    def _start_shared_port(self) -> None:
        """It has the daemon's settings, since the alias and the CCB broker in the daemon's address are its own."""
        folder = self.folder / "shared_port"
        ad_file = Path(self.settings["SHARED_PORT_DAEMON_AD_FILE"])
        ad_file.unlink(missing_ok=True)
        self._shared_port = Daemon("/usr/libexec/condor/condor_shared_port", folder,
                                   {**self.settings, "LOCAL_DIR": str(folder), "SHARED_PORT_DEFAULT_ID": "collector"})
        self._shared_port.port = self.port
        self._shared_port.start()
        wait_for("the shared port to write its address", ad_file.exists, poll=0.02)

    def _write_config(self) -> Path:
        return write_file(self.folder / "config", "".join(f"{key} = {value}\n" for key, value in self.settings.items()))

    def _listens(self) -> bool:
        if not self.running:
            raise DidNotHappen(f"{self.program} ended at start-up:\n{self.log()[-2000:]}")
        return self._socket.exists() if self._socket else is_listening(self.port)
