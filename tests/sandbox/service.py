"""The Glidepath service under test: its configuration file, its process, its log and its commands."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from .processes import Process, family, kill_family
from .waiting import PATIENCE, DidNotHappen, wait_for

SANITIZER_REPORT = re.compile(r"^.*(?:[A-Za-z]+Sanitizer|: runtime error: ).*", re.MULTILINE)

Json = dict[str, Any]


def find_binary() -> str:
    name = os.environ.get("GLIDEPATH", "glidepath")
    if not (path := shutil.which(name)):
        raise DidNotHappen(f"{name} is not there; build it, or set GLIDEPATH to its path")
    return os.path.abspath(path)


def merge(base: Json, changes: Json) -> None:
    """Changes nested mappings key by key. None deletes a key."""
    for key, value in changes.items():
        if value is None:
            base.pop(key, None)
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            merge(base[key], value)
        else:
            base[key] = value


class Status:
    """What `status --json` or `plan --json` printed."""

    def __init__(self, text: str) -> None:
        self.json: Json = json.loads(text)
        self.cycle: int = self.json["cycle"]
        self.gate_open: bool = self.json["gate"]["open"]
        self.reasons: list[Json] = self.json["gate"]["reasons"]
        self.warnings: list[str] = self.json["warnings"]
        self.sources: list[Json] = self.json["sources"]
        self.failing = [source for source in self.sources if source["state"] == "failing"]

    def source(self, name: str) -> Json:
        return next((source for source in self.sources if source["name"] == name), {})

    def failure(self, kind: str, name: str | None = None) -> str | None:
        """The kind of failure of a source of this kind, if one is failing."""
        return next((source["failure"]["kind"] for source in self.failing
                     if source["kind"] == kind and name in (None, source["name"])), None)

    def group(self, name: str = "main") -> Json:
        return next((group for group in self.json["groups"] if group["name"] == name), {})

    def entry(self, name: str = "SiteA", group: str = "main") -> Json:
        return next((each for each in self.group(group).get("entries", []) if each["entry"].split("@")[0] == name), {})

    def rules(self, entry: str = "SiteA") -> set[str]:
        """The rules that hold back removal at an entry."""
        return {reason["rule"] for reason in self.reasons + self.entry(entry).get("reasons", [])}


class Service:
    def __init__(self, folder: Path, config: Json) -> None:
        self.folder = folder
        self.config = config
        self.config_file = folder / "glidepath.yaml"
        self.state_file = folder / "state" / "state.json"
        self.control_socket = folder / "state" / "control.sock"
        self.binary = find_binary()
        self.launcher: list[str] = []  # a command that the service runs under
        self.environment = dict(os.environ)
        # `./dev test versions` gives the service the tools of another HTCondor release.
        if tools := os.environ.get("SANDBOX_TOOLS"):
            assert Path(tools, "bin/condor_q").exists()
            self.environment["PATH"] = f"{tools}/bin:{os.environ['PATH']}"
        self._log_file = folder / "log"
        self._process: subprocess.Popen[bytes] | None = None
        folder.mkdir(exist_ok=True)
        self._log_file.touch()
        self.configure()

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    def configure(self, **changes: Any) -> None:
        merge(self.config, changes)
        self.config_file.write_text(yaml.safe_dump(self.config, sort_keys=False))

    def put_secret(self, name: str, content: str | bytes) -> None:
        """Replaces a key or token in one step, so that no query sees half of it."""
        aside, path = self.folder / "secret.new", self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        aside.touch(mode=0o600)
        aside.write_bytes(f"{content}\n".encode() if isinstance(content, str) else content)
        aside.replace(path)

    def arguments(self, *command: str) -> list[str]:
        return [self.binary, *command, "--config", str(self.config_file)]

    def start(self, setpriv: Sequence[str] = (), options: Sequence[str] = (), log_to: Path | None = None) -> None:
        self.launch(setpriv, options, log_to)
        self.status()

    def launch(self, setpriv: Sequence[str] = (), options: Sequence[str] = (), log_to: Path | None = None) -> None:
        assert not self._process
        with open(log_to or self._log_file, "ab") as log:
            self._process = subprocess.Popen(
                [*self.launcher, "setpriv", "--pdeathsig=KILL", *setpriv, *self.arguments("run", *options)],
                env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)

    def signal(self, number: signal.Signals) -> None:
        os.kill(self.pid, number)

    def reload(self, **changes: Any) -> None:
        if changes:
            self.configure(**changes)
        self.signal(signal.SIGHUP)

    def run_cycle(self) -> Status:
        """Begins a cycle by a reload, and waits for it. Under a long interval no other begins."""
        cycle = self.status().cycle
        self.reload()
        return self.wait_for("the cycle", lambda status: status.cycle > cycle)

    def run_cycles_until(self, what: str, condition: Callable[[Status], object]) -> Status:
        return wait_for(what, lambda: status if condition(status := self.run_cycle()) else None)

    def stop(self) -> float:
        """Sends SIGTERM, requires a clean end that leaves no child, and returns the seconds it took."""
        assert self._process
        self._require_alive()
        began = time.monotonic()
        self.signal(signal.SIGTERM)
        try:
            code = self._process.wait(PATIENCE)
            seconds = time.monotonic() - began
            left = [child for child in self.children() if not child.zombie]
        finally:
            self.kill()
        if code != 0 or left:
            raise DidNotHappen(f"after SIGTERM the service exited {code}, leaving {left}")
        return seconds

    def kill(self) -> None:
        if self._process:
            kill_family(self._process.pid)
            self._process.wait()
            self._process = None

    def close(self) -> None:
        """Stops cleanly, since that is when leaks are reported, and fails on any sanitizer's report."""
        try:
            if self._process:
                self.stop()
        finally:
            self.kill()
            self._reject_sanitizer_report(self.log())

    def children(self) -> list[Process]:
        return [process for process in family(self.pid) if process.pid != self.pid]

    def log(self) -> str:
        return self._log_file.read_text(errors="replace")

    def execute(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(arguments, env=self.environment, stdin=subprocess.DEVNULL, capture_output=True,
                                encoding="utf-8", errors="replace", timeout=PATIENCE)
        self._reject_sanitizer_report(result.stderr)
        return result

    def wait_until_plan_works(self) -> None:
        """The lab's collectors are too young to be believed for their first second or two."""
        wait_for("`plan` to succeed", lambda: self.command("plan").returncode == 0)

    def command(self, *command: str) -> subprocess.CompletedProcess[str]:
        return self.execute(self.arguments(*command))

    def status(self) -> Status:
        return wait_for("the service to answer", self._ask_status, poll=0.05)

    def wait_for(self, what: str, condition: Callable[[Status], object]) -> Status:
        seen: list[Status] = []

        def probe() -> Status | None:
            seen[:] = [self.status()]
            return seen[0] if condition(seen[0]) else None

        try:
            return wait_for(what, probe)
        except DidNotHappen as error:
            error.add_note(f"last status: {[status.json for status in seen]}")
            raise

    def watch(self, cycles: int = 3) -> Iterator[Status]:
        """Yields the status again and again until that many more cycles have ended."""
        status = self.status()
        last = status.cycle + cycles
        yield status
        while (seen := status.cycle) < last:
            status = self.wait_for("the next cycle", lambda now: now.cycle > seen)
            yield status

    def _ask_status(self) -> Status | None:
        """Asks as `status --json` does. Polling by starting a sanitized binary would cost more than the service."""
        self._require_alive()
        with socket.socket(socket.AF_UNIX) as control:
            control.settimeout(PATIENCE)
            try:
                control.connect(str(self.control_socket))
            except (FileNotFoundError, ConnectionRefusedError):
                return None
            control.sendall(b'{"command": "status"}\n')
            reply = control.makefile(encoding="utf-8").readline()
        if '"cycle"' not in reply:
            raise DidNotHappen(f"the service answered {reply!r} in place of its status")
        return Status(reply)

    def _require_alive(self) -> None:
        if self._process and (code := self._process.poll()) is not None:
            raise DidNotHappen(f"the service ended by itself with status {code}:\n{self.log()[-3000:]}")

    @staticmethod
    def _reject_sanitizer_report(output: str) -> None:
        if report := SANITIZER_REPORT.search(output):
            raise AssertionError(f"a sanitizer reported:\n{output[report.start():][:6000]}")
