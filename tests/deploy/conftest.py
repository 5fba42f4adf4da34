"""Packages and images are built with the network, once. Each test then runs with nothing but loopback."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest
from hosts import Debian12WithRpm, Debian13
from images import build, output
from machines import Machine

from sandbox.installing import desk
from sandbox.lab import open_lab
from sandbox.waiting import wait_for

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def deb():
    return CHECKOUT / output(CHECKOUT / "dev", "package")


@pytest.fixture(scope="session")
def rpm():
    return CHECKOUT / output(CHECKOUT / "dev", "package", "rpm")


@pytest.fixture(scope="session")
def debian_12():
    """The archive of a root with systemd 252, as EL9 has, and the libraries that the RPM takes from EL9."""
    archive = Path(os.environ["GLIDEPATH_CACHE"]) / "bookworm-with-rpm.tar"
    if not archive.exists():
        partial = archive.with_suffix(".partial.tar")
        output("mmdebstrap", "--variant=essential", "--dpkgopt=force-unsafe-io", "--aptopt=Acquire::Retries 3",
               "--include=systemd,dbus,rpm,libcurl4,libssl3,libxml2", "bookworm", partial, os.environ["DEBIAN_MIRROR"])
        partial.rename(archive)
    return archive


@pytest.fixture(scope="session")
def debian_13(deb, tmp_path_factory):
    return build("localhost/clean-host", CHECKOUT / "tests/deploy/host.Containerfile", tmp_path_factory.mktemp("empty"),
                 DEPENDS=output("dpkg-deb", "--field", deb, "Depends"))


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


@pytest.fixture(params=["deb", "rpm"])
def system(request, deb, debian_13, rpm, debian_12, lab, cleanup):
    """A kind of host, with its package on the lab's desk."""
    if request.param == "deb":
        return Debian13(debian_13, deb, desk(lab), cleanup)
    return Debian12WithRpm(debian_12, rpm, desk(lab), cleanup)


@pytest.fixture
def bare_host(system, lab, cleanup, start_machine):
    """Booted, with the lab's desk as /desk."""
    host = start_machine(system.root, ["--boot", f"--bind={desk(lab)}:/desk", *system.mounts],
                         ["systemd.mask=condor.service"])
    wait_for("the boot", lambda: host.attempt("systemctl is-active multi-user.target").returncode == 0)
    cleanup.callback(lambda: print(host.attempt("journalctl --unit=glidepath --lines=60").stdout))
    assert host.run("systemctl --version").startswith(f"systemd {system.systemd} ")
    return host


@pytest.fixture
def host(bare_host, system):
    bare_host.run(system.install)
    return bare_host
