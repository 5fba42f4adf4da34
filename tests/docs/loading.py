"""Puts a configuration to its two judges: the real binary's loader, and the JSON Schema."""

import gzip
import json
import re
import subprocess
from pathlib import Path

import yaml
from jsonschema import Draft7Validator

from sandbox.service import find_binary

CHECKOUT = Path(__file__).parents[2]
SCHEMA = json.loads((CHECKOUT / "config/glidepath.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)


class EditorsYaml(yaml.SafeLoader):
    """Editors read YAML 1.2, where `no`, `off` and a date are text. PyYAML reads 1.1, where they are not."""

    yaml_implicit_resolvers = {
        first: [(tag, form) for tag, form in resolvers if not tag.endswith((":bool", ":timestamp"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()}


EditorsYaml.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(true|false)$", re.IGNORECASE), "tTfF")


def parse(text):
    return yaml.load(text, EditorsYaml)


def schema_errors(config):
    return [f"{error.json_path}: {error.message}" for error in VALIDATOR.iter_errors(config)]


def glidepath(*arguments):
    return subprocess.run([find_binary(), *map(str, arguments)], capture_output=True, text=True, timeout=120)


def make_staged_files(folder, config):
    """The loader opens each file that is to be staged, and wants a tarball to be gzip."""
    for level in (config, *config["groups"].values()):
        for item in (level or {}).get("files", []):
            name = item if isinstance(item, str) else item["path"]
            assert "/" not in name, "an example must name a staged file in its own folder"
            (folder / name).write_bytes(gzip.compress(b"") if name.endswith(".gz") else b"true\n")


def check(folder, text):
    (folder / "glidepath.yaml").write_text(text)
    return glidepath("check", "--offline", "--config", folder / "glidepath.yaml")


def loader_errors(folder, config):
    """Each error as its key, such as `factories[0].lease`, and its message."""
    result = check(folder, json.dumps(config, indent=1))
    errors = re.findall(r"error: \S+glidepath\.yaml:\d+: (\S+): (.*)", result.stderr)
    assert result.returncode == (2 if errors else 0), result.stderr
    return errors
