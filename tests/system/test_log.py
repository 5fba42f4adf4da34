"""The forms of the log, and its length."""

import json
import os
import re
import subprocess

import pytest

from sandbox.faults import pool_token_faults
from sandbox.service import find_binary
from sandbox.waiting import PATIENCE


@pytest.mark.parametrize("journal, options, pattern", [
    (False, [], r"error: (?P<message>.*)"),
    (True, [], r"<3>(?!error)(?P<message>.*)"),
    (False, ["--log-format", "json"], r'\{"time":"[-\d]+T[:\d]+Z","level":"error","message":(?P<json>".*")\}'),
    (True, ["--log-format", "json"], r'<3>\{"level":"error","message":(?P<json>".*")\}'),
], ids=["text", "journal", "json", "json_in_journal"])
def test_forms_of_the_log(tmp_path, journal, options, pattern):
    """The journal is a fake: a file whose device and inode JOURNAL_STREAM names."""
    log, config = tmp_path / "log", tmp_path / 'a "b"\\\té\n.yaml'
    with open(log, "w") as stream:
        stat = (log if journal else tmp_path).stat()
        subprocess.run([find_binary(), "run", *options, "--config", config], stderr=stream, timeout=PATIENCE,
                       env={**os.environ, "JOURNAL_STREAM": f"{stat.st_dev}:{stat.st_ino}"})
    found = re.fullmatch(pattern + "\n", log.read_text()).groupdict()
    assert 'a "b"\\\té\\x0a.yaml' in (found.get("message") or json.loads(found["json"]))


def test_a_lasting_fault_leaves_the_log_quiet(lab, service):
    pool_token_faults(lab)["wrong token"].inject()
    service.start(options=["--log-format", "json"])
    service.wait_for("a publish", lambda status: status.failure("pool") and not [
        reason for reason in status.reasons if reason["source"].startswith(("factory", "group"))])
    list(service.watch(cycles=2))
    told = service.log()
    list(service.watch(cycles=5))
    assert service.log() == told
    errors = [event["message"] for event in map(json.loads, told.splitlines()) if event["level"] == "error"]
    assert len(errors) == 1 and "is failing (authentication)" in errors[0]
