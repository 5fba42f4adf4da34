"""`glidepath stage` as pilots and other writers meet it. Needs no HTCondor daemon."""

import hashlib
import io
import json
import os
import random
import signal
import socket
import subprocess
import sys
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from sandbox.service import find_binary
from sandbox.standin.stage import BadStage, Level, PilotSetup

NINE_DAYS = 9 * 24 * 3600
SEED = 1

# The test environment has no mount(8).
DISK_KEEPER = """
import ctypes, sys
if ctypes.CDLL(None).mount(b"tmpfs", sys.argv[1].encode(), b"tmpfs", 0, b"size=1m") == 0:
    print("mounted", flush=True)
    sys.stdin.read()
"""


class Frontend:
    """A configuration file and its sources. Pilots read its stage through file: URLs."""

    def __init__(self, folder, stage, **keys):
        self.folder, self.stage = folder, stage
        folder.mkdir(exist_ok=True)
        self.config = folder / "glidepath.yaml"
        self.config.write_text(yaml.safe_dump({
            "name": "vo",
            "state_dir": "state",
            "pool": {"collectors": "127.0.0.1:1", "schedds": "all", "token_dir": "t", "pilot_signing_key": "KEY"},
            "factories": {"collector": "127.0.0.1:1", "identity": "f@x", "my_identity": "vo@x", "token_dir": "t"},
            "credentials": {"type": "scitoken", "file": "pilot.scitoken"},
            "stage": {"dir": str(stage), "url": "http://127.0.0.1:1"},
            "groups": {"main": {}},
            **keys,
        }))

    def start(self):
        return subprocess.Popen([find_binary(), "stage", "--json", "--config", self.config], text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def finish(self, process):
        """The `Web*` values of a run that must succeed."""
        output, log = process.communicate()
        assert process.returncode == 0, log
        self.log = log
        web = json.loads(output)["groups"]["main"]
        return {**web, "WebURL": self.stage.as_uri(), "WebGroupURL": (self.stage / "group_main").as_uri()}

    def build(self):
        return self.finish(self.start())


def verify(web):
    """Fetches all that a pilot would, checks each signature, and returns the files by their names on the pilot."""
    lists = ["preentry_file_list", "file_list"]
    levels = {"Web": lists + [f"aftergroup_{name}" for name in lists], "WebGroup": lists}
    files = {}
    for prefix, keys in levels.items():
        level = Level(prefix, "", web, prefix)
        for local, served, kind, *_ in (row for key in keys for row in level.file_list(key)):
            if kind != "nocache":
                files[local] = level.fetch(served)
    return files


def age(path):
    long_ago = time.time() - NINE_DAYS
    os.utime(path, (long_ago, long_ago))


def with_payload(folder, stage, payload):
    frontend = Frontend(folder, stage, groups={"main": {"files": ["payload.bin"]}})
    (folder / "payload.bin").write_bytes(payload)
    return frontend


def test_a_pilot_gets_its_settings_unchanged_and_runs_its_scripts_in_order(tmp_path):
    awkward = '-n  two  spaces * $HOME `id` b\\c "quoted" #é'
    (tmp_path / "step.sh").write_text('#!/bin/sh\necho "$2/${0##*/}" >>steps\n')
    with tarfile.open(tmp_path / "sw.tgz", "w:gz") as tarball:
        tarball.addfile(tarfile.TarInfo("empty"), io.BytesIO())

    def step(name, **phase):
        return {"path": "step.sh", "name": name, "executable": True, **phase}

    def constant(value, **keys):
        return {"value": value, "parameter": False, **keys}

    web = Frontend(
        tmp_path, tmp_path / "stage",
        start='Owner != "x"',
        attrs={"AWKWARD": constant(awkward), "EMPTY": constant(""), "WHO": constant("top"), "WANT": constant(1)},
        files=[step("f", after_group=True), step("d"), step("c", after_entry=False, after_group=True),
               step("a", after_entry=False), step("never", only_if="EMPTY")],
        groups={"main": {
            "start": "Cpus > 1",
            "attrs": {"WHO": constant("group", glidein_publish=True)},
            "files": [step("e"), step("b", after_entry=False),
                      {"path": "sw.tgz", "untar": True, "only_if": "WANT", "path_attr": "SW"}]}},
    ).build()
    pilot = PilotSetup(tmp_path / "pilot", web, {"WHO": "parameter"})

    assert pilot.config.items() >= {"GLIDECLIENT_Start": 'Owner != "x"', "GLIDECLIENT_Group_Start": "Cpus > 1",
                                    "AWKWARD": awkward, "EMPTY": ""}.items()
    assert "GLIDECLIENT_GROUP_SW" in pilot.config
    assert pilot.slot_attributes() == {"WHO": '"group"'}
    assert (pilot.folder / "steps").read_text().split() == [
        "client/a", "client_group/b", "client/c", "client/d", "client_group/e", "client/f"]


def test_a_pilot_that_cannot_load_its_start_expression_stops(tmp_path):
    pilot = PilotSetup(tmp_path / "pilot", Frontend(tmp_path, tmp_path / "stage").build(), {})
    Path(pilot.config["GLIDECLIENT_CONSTS_FILE"]).unlink()
    result = subprocess.run(["client/load_constants.sh", "glidein_config", "client"], cwd=pilot.folder,
                            capture_output=True, text=True)
    assert result.returncode == 1
    assert "GLIDECLIENT_CONSTS_FILE names no readable file" in result.stderr


@pytest.mark.parametrize("level", [".", "group_main"])
def test_the_blacklist_stops_a_listed_node_and_no_other(tmp_path, level):
    frontend = Frontend(tmp_path, tmp_path / "stage")
    web = frontend.build()
    blacklist, node = frontend.stage / level / "nodes.blacklist", socket.gethostname()

    blacklist.write_text(f"# '{node}'\n\n''\n'x{node}'\n'{node}x'\n'.*'\n")
    assert "GLIDECLIENT_Group_Start" in PilotSetup(tmp_path / "spared", web, {}).config

    blacklist.write_text(f"'other'\n'{node.upper()}'  # bad disk")
    assert frontend.build() == web
    with pytest.raises(BadStage, match="is blacklisted"):
        PilotSetup(tmp_path / "stopped", web, {})


def wait_until_writing(process, folder):
    """Returns once any writer has a file half written, or `process` has ended."""
    while process.poll() is None and not any(folder.glob("**/.partial-*")):
        time.sleep(0.001)


def test_sixteen_writers_with_random_kills_never_show_a_reader_a_bad_file(tmp_path):
    stage = tmp_path / "stage"
    # Four writers at a time want the same new file, and all of them want the same top level.
    payloads = [[random.Random(f"{SEED} {turn} {team}").randbytes(1 << 20) for team in range(4)] for turn in range(5)]
    promised = [with_payload(tmp_path / "first", stage, b"first").build()]
    finished = threading.Event()

    def write(number):
        chance, killed = random.Random(SEED + number), 0
        for turn in payloads:
            frontend = with_payload(tmp_path / f"writer{number}", stage, turn[number % 4])
            process = frontend.start()
            if turn is not payloads[-1] and chance.random() < 0.6:
                wait_until_writing(process, stage)
                process.kill()
            if process.wait() == -signal.SIGKILL:
                process.communicate()
                killed += 1
                continue
            web = frontend.finish(process)
            assert "repairing" not in frontend.log
            assert verify(web)["payload.bin"] == turn[number % 4]
            promised.append(web)
        return killed

    def read():
        while not finished.is_set():
            verify(random.choice(promised))
            for path in stage.glob("group_main/payload.*"):
                assert hashlib.sha1(path.read_bytes()).hexdigest().startswith(path.name.split(".")[1])

    with ThreadPoolExecutor(17) as threads:
        reader = threads.submit(read)
        try:
            kills = sum(threads.map(write, range(16)))
        finally:
            finished.set()
        reader.result()

    assert kills > 0
    Frontend(tmp_path / "last", stage).build()
    assert not any(stage.glob("**/.partial-*"))
    for web in promised:
        verify(web)


def test_pruning_never_takes_what_another_writer_just_used(tmp_path):
    stage = tmp_path / "stage"
    frontends = [with_payload(tmp_path / f"writer{number}", stage, bytes([number])) for number in range(8)]
    for _ in range(4):
        for path in stage.glob("**/*.*"):
            age(path)
        processes = [frontend.start() for frontend in frontends]
        promised = [frontend.finish(process) for frontend, process in zip(frontends, processes)]
        assert [verify(web)["payload.bin"][0] for web in promised] == list(range(8))


@pytest.fixture
def small_disk(tmp_path):
    """A folder with room for 1 MiB: a mount in a namespace of its own, reached through its keeper."""
    place = tmp_path / "disk"
    place.mkdir()
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    with subprocess.Popen(["unshare", "--mount", *as_root, sys.executable, "-c", DISK_KEEPER, place],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as keeper:
        if not keeper.stdout.readline():
            pytest.skip("this host allows no mount namespace")
        yield Path(f"/proc/{keeper.pid}/root{place}")


def test_a_full_disk_fails_the_writer_and_harms_no_pilot(tmp_path, small_disk):
    stage = small_disk / "stage"
    old = with_payload(tmp_path / "old", stage, b"o" * 600_000).build()
    new = with_payload(tmp_path / "new", stage, b"n" * 600_000)

    process = new.start()
    output, log = process.communicate()
    assert process.returncode == 1
    assert "No space left on device" in log and "WebDescriptFile" not in output
    assert not any(stage.glob("**/.partial-*"))
    assert verify(old)["payload.bin"] == b"o" * 600_000

    age(next(stage.glob("group_main/payload.*")))
    assert verify(new.build())["payload.bin"] == b"n" * 600_000
