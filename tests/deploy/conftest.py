"""Packages and images are built with the network, once. Each test then runs with nothing but loopback."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest
from images import build, output
from machines import Machine

from sandbox.lab import open_lab

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def package():
    return CHECKOUT / output(CHECKOUT / "dev", "package")


@pytest.fixture(scope="session")
def clean_host(package, tmp_path_factory):
    return build("localhost/clean-host", CHECKOUT / "tests/deploy/host.Containerfile", tmp_path_factory.mktemp("empty"),
                 DEPENDS=output("dpkg-deb", "--field", package, "Depends"))


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    """From a clone, so it holds the last commit and nothing that is only in this folder."""
    folder = tmp_path_factory.mktemp("image")
    (folder / "gitconfig").write_text("[safe]\ndirectory = *\n")
    output("git", "clone", "--quiet", "--depth=1", CHECKOUT.as_uri(), folder / "clone",
           env={**os.environ, "GIT_CONFIG_GLOBAL": str(folder / "gitconfig")})
    return build("localhost/glidepath", folder / "clone/deploy/container/Containerfile", folder / "clone")


@pytest.fixture(scope="session", autouse=True)
def private_nspawn_folder():
    """./dev gives this run a mount namespace, so the host's own machines are not in the way."""
    os.makedirs("/run/systemd/nspawn", exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", "/run/systemd/nspawn"], check=True)


@pytest.fixture(autouse=True)
def only_loopback():
    with open("/proc/thread-self/ns/net") as outside:
        os.unshare(os.CLONE_NEWNET)
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        yield
        os.setns(outside.fileno(), os.CLONE_NEWNET)


@pytest.fixture
def lab(monkeypatch):
    monkeypatch.setenv("GLIDEPATH", "false")  # the lab's own service is never started
    with open_lab() as lab:
        yield lab
        assert lab.factory.rejections == []


@pytest.fixture
def cleanup(lab):
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def start_machine(cleanup, tmp_path):
    def start(root, options, command):
        machine = Machine(root, tmp_path / "console", options, command)
        cleanup.callback(lambda: print(machine.log.read_text(errors="replace")[-6000:]))
        cleanup.callback(machine.close)
        return machine

    return start
