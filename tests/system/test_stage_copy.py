"""Two instances that each serve a stage, and copy the other's."""

import copy
import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from sandbox.ports import reserve_port
from sandbox.service import Service
from sandbox.waiting import wait_for

# Runs a command with another /etc/hosts. The test environment has no mount(8).
WITH_HOSTS = """
import ctypes, os, sys
MS_BIND = 4096
assert ctypes.CDLL(None).mount(sys.argv[1].encode(), b"/etc/hosts", None, MS_BIND, None) == 0
os.execv(sys.argv[2], sys.argv[2:])
"""


def check_under_a_name_with_two_addresses(service):
    """What `check` finds of the stage."""
    hosts = service.folder / "hosts"
    hosts.write_text(Path("/etc/hosts").read_text() + "\n127.0.0.1 both.test\n127.0.0.2 both.test\n")
    service.configure(stage={"url": service.config["stage"]["url"].replace("127.0.0.1", "both.test")})
    as_root = ["--map-root-user"] if os.geteuid() else []
    done = service.execute(["unshare", "--mount", *as_root, sys.executable, "-c", WITH_HOSTS, str(hosts),
                            *service.arguments("check")])
    return [line for line in done.stdout.splitlines() if "stage http://both.test" in line]


def served(service, name):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://{service.config['stage']['listen']}/stage/{name}") as response:
            return response.read().decode()
    except urllib.error.HTTPError:
        return ""


def blacklist(service, line):
    with open(service.folder / "stage/nodes.blacklist", "a") as file:
        file.write(line + "\n")


@pytest.mark.threads
def test_a_new_host_gets_old_files_and_edits_and_a_clash_is_logged_once(lab, request):
    a = lab.service
    a.configure(start="Old", interval="1m", ha={"instances": ["a", "b"], "instance": "a", "takeover_after": "6s"})
    old = json.loads(a.command("stage", "--json").stdout)["groups"]["main"]["WebDescriptFile"]
    a.configure(start=None)
    blacklist(a, "node1")

    b = Service(lab.folder / "b", copy.deepcopy(a.config))
    request.addfinalizer(b.close)
    for shared in ("tokens", "keys"):
        (b.folder / shared).symlink_to(a.folder / shared)
    b.configure(ha={"instance": "b"}, stage={"listen": f"127.0.0.1:{reserve_port()}"})
    a.start()
    b.start()
    wait_for("b to serve what it never built", lambda: served(b, old) and "node1" in served(b, "nodes.blacklist"))
    blacklist(b, "node2")
    wait_for("b's edit to reach a", lambda: "node1\nnode2" in served(a, "nodes.blacklist"))

    b.stop()
    blacklist(a, "node3")
    blacklist(b, "node4")
    b.start()
    clash = "nodes.blacklist was edited on both hosts"
    wait_for("both to report the clash", lambda: clash in a.log() and clash in b.log())
    assert served(a, "nodes.blacklist").endswith("node3\n") and served(b, "nodes.blacklist").endswith("node4\n")

    serving, dead = check_under_a_name_with_two_addresses(a)
    assert serving.startswith("ok") and serving.endswith("serves stage.dir at 127.0.0.1")
    assert dead.startswith("warning") and "at 127.0.0.2" in dead and dead.endswith("Connection refused")
    a.stop()
    assert a.log().count(clash) == 1
