"""A release's number, and commands that meet a service of another."""

import json
import socketserver
import subprocess
import threading

import pytest
from watching import CHECKOUT

from sandbox.service import find_binary


def test_changelog_begins_with_this_version():
    version = subprocess.check_output([find_binary(), "--version"], text=True).split()[1]
    assert (CHECKOUT / "CHANGELOG.md").read_text().split("\n## ")[1].startswith(version)


@pytest.mark.parametrize("status", [{"version": "0.1.0"}, {}], ids=["older", "untold"])
def test_commands_ask_nothing_of_another_version(service, status):
    """The service is a fake, which gives that status in answer to anything."""
    asked = set()

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            asked.add(json.loads(self.rfile.readline())["command"])
            self.wfile.write(json.dumps(status).encode() + b"\n")

    service.control_socket.parent.mkdir()
    with socketserver.UnixStreamServer(str(service.control_socket), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            for command in ("status", "reload", "down", "drain --yes", "plan --diff", "explain --entry SiteA"):
                refused = service.command(*command.split())
                assert refused.returncode == 1 and "restart the service" in refused.stderr, command
                assert status.get("version", "another version") in refused.stderr
            assert json.loads(service.command("status", "--json").stdout) == status
        finally:
            server.shutdown()
    assert asked == {"status"}
