"""Fetching, verifying and running a Frontend's stage, in a pilot's order."""

import hashlib
import re
import subprocess
import urllib.request
from collections.abc import Mapping
from pathlib import Path

from ..ads import Ad
from ..domain import SYSTEM_PATH

# The two shell functions that a pilot offers to staged scripts.
CONFIG_FUNCTIONS = r"""
gconfig_get() { awk -v key="$1" '$1 == key { value = substr($0, length(key) + 2) } END { print value }' "$2"; }
gconfig_add() { local key=$1; shift; printf '%s %s\n' "$key" "$*" >>"${glidein_config:?}"; }
"""


class BadStage(Exception):
    """A real pilot would fail on this stage, or would use a file that it could not verify."""


def download(url: str) -> bytes:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as reply:
            return bytes(reply.read())
    except OSError as error:
        raise BadStage(f"{url}: {error}") from None


class Level:
    """The Frontend's half of the stage, or the group's."""

    def __init__(self, name: str, key_prefix: str, request: Ad, attribute_prefix: str) -> None:
        self.name = name
        self.key_prefix = key_prefix
        self.url = request[f"{attribute_prefix}URL"]
        description = request[f"{attribute_prefix}DescriptFile"]
        lines = download(f"{self.url}/{description}").decode().splitlines()
        self._described = dict(line.split(" \t", 1) for line in lines if " \t" in line)
        signature = self._served_name("signature")
        self._hashes = {signature: request[f"{attribute_prefix}DescriptSign"]}
        for digest, served in re.findall(r"^([0-9a-f]{40})  (\S+)$", self.fetch(signature).decode(), re.MULTILINE):
            self._hashes[served] = digest
        self.fetch(description)

    def fetch(self, served: str) -> bytes:
        content = download(f"{self.url}/{served}")
        if hashlib.sha1(content).hexdigest() != self._hashes.get(served):
            raise BadStage(f"{served} is not signed, or not as signed")
        return content

    def file_list(self, key: str) -> list[list[str]]:
        *lines, unterminated = self.fetch(self._served_name(key)).decode().split("\n")
        rows = [line.split() for line in lines if not line.startswith("#")]
        if unterminated or any(len(row) != 7 for row in rows):
            raise BadStage(f"{key} has a line that is not seven fields and a newline")
        return rows

    def _served_name(self, key: str) -> str:
        if key not in self._described:
            raise BadStage(f"the description of {self.name} has no {key}")
        return self._described[key]


class PilotSetup:
    """Goes through the stage in `folder`, and keeps what the pilot has learnt by the end."""

    def __init__(self, folder: Path, request: Ad, parameters: Mapping[str, object]) -> None:
        self.folder = folder
        folder.mkdir(parents=True)
        functions = folder / "functions.sh"
        functions.write_text(CONFIG_FUNCTIONS)
        for key, value in {**parameters, "ADD_CONFIG_LINE_SOURCE": functions}.items():
            self._set(key, value)
        client = Level("client", "GLIDECLIENT_", request, "Web")
        group = Level("client_group", "GLIDECLIENT_GROUP_", request, "WebGroup")
        for stem in ("preentry_file_list", "file_list"):
            for level, key in ((client, stem), (group, stem), (client, f"aftergroup_{stem}")):
                for row in level.file_list(key):
                    self._take(level, row)

    @property
    def config(self) -> dict[str, str]:
        lines = (self.folder / "glidein_config").read_text().splitlines()
        return {key: value for key, _, value in (line.partition(" ") for line in lines)}

    def slot_attributes(self) -> dict[str, str]:
        """The attributes that the stage asks the pilot to publish, as ClassAd text."""
        config, published = self.config, {}
        for key in config.keys() & {"GLIDECLIENT_CONDOR_VARS_FILE", "GLIDECLIENT_GROUP_CONDOR_VARS_FILE"}:
            for line in Path(config[key]).read_text().splitlines():
                if not line.startswith("#"):
                    name, kind, _, alias, _, publish, _ = line.split()
                    if publish == "Y" and name in config:
                        published[name if alias == "+" else alias] = (
                            f'"{config[name]}"' if kind == "S" else config[name])
        return published

    def _set(self, key: str, value: object) -> None:
        with open(self.folder / "glidein_config", "a") as config:
            config.write(f"{key} {value}\n")

    def _take(self, level: Level, row: list[str]) -> None:
        local, served, kind, _, _, condition, output_key = row
        if condition != "TRUE" and self.config.get(condition) != "1":
            return
        path = self.folder / level.name / local
        path.parent.mkdir(exist_ok=True)
        content = download(f"{level.url}/{served}") if kind == "nocache" else level.fetch(served)
        # Written by a child. A process that another thread forks could hold our descriptor, and so the file, busy.
        subprocess.run(["tee", path], input=content, stdout=subprocess.DEVNULL, check=True)
        if output_key != "FALSE":
            self._set(level.key_prefix + output_key, path)
        if kind == "exec":
            path.chmod(0o755)
            # Through a shell, which also runs a script that has no #! line.
            result = subprocess.run(["bash", "-c", '"$@"', "-", path, "glidein_config", level.name], cwd=self.folder,
                                    env={"PATH": SYSTEM_PATH}, stdin=subprocess.DEVNULL, capture_output=True)
            if result.returncode != 0:
                raise BadStage(f"{local} exited {result.returncode}: {result.stderr.decode(errors='replace')}")
