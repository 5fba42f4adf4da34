"""The two kinds of host: a fresh root for each, and the commands of its package manager."""

import re
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from images import buildah, container, output

SPEC = Path(__file__).parents[2] / "deploy/rpm/glidepath.spec"


def unpack_rpm(package: Path, tree: Path) -> None:
    tree.mkdir()
    output("sh", "-ec", 'rpm2archive - <"$0" | tar --extract --gzip', package, cwd=tree)


class Debian13:
    systemd = 257
    mounts = ()
    install = "apt-get install -y /desk/first.deb"
    upgrade = "apt-get install -y /desk/next.deb"
    verify = "dpkg --verify glidepath"
    remove = "dpkg --remove glidepath"

    def __init__(self, image: str, package: Path, desk: Path, cleanup: ExitStack) -> None:
        self.root = Path(buildah("mount", cleanup.enter_context(container(image))))
        self._desk = desk
        shutil.copy(package, desk / "first.deb")

    def make_next_version(self, scratch: Path) -> None:
        output("dpkg-deb", "--raw-extract", self._desk / "first.deb", scratch / "tree")
        control = scratch / "tree/DEBIAN/control"
        control.write_text(re.sub(r"(?m)^Version: .*", "Version: 999", control.read_text()))
        output("dpkg-deb", "-Znone", "--build", scratch / "tree", self._desk / "next.deb")


class Debian12WithRpm:
    """In place of EL9, whose systemd it has. To rpm nothing is installed there, hence --nodeps."""

    systemd = 252
    mounts = ("--bind-ro=/usr:/opt/trixie",)
    install = "rpm --install --nodeps /desk/first.rpm"
    upgrade = "rpm --upgrade --nodeps /desk/next.rpm"
    verify = "rpm --verify --nodeps glidepath"
    remove = "rpm --erase glidepath"

    def __init__(self, archive: Path, package: Path, desk: Path, cleanup: ExitStack) -> None:
        self.root = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self._desk = desk
        shutil.copy(package, desk / "first.rpm")
        output("tar", "--extract", "--file", archive, "--directory", self.root, "--exclude=./dev/*")
        self._add_htcondor()

    def make_next_version(self, scratch: Path) -> None:
        unpack_rpm(self._desk / "first.rpm", scratch / "tree")
        macros = {"_topdir": scratch, "tree": scratch / "tree", "glidepath_version": 999, "bundled": "none"}
        output("rpmbuild", "--quiet", "-bb", *(f"--define={name} {value}" for name, value in macros.items()), SPEC)
        shutil.move(next(scratch.glob("RPMS/*/*.rpm")), self._desk / "next.rpm")

    def _add_htcondor(self) -> None:
        """Debian 12 has none, so each tool is Debian 13's, run with that release's loader and libraries."""
        loader = ("/opt/trixie/lib64/ld-linux-x86-64.so.2 "
                  "--library-path /opt/trixie/lib/x86_64-linux-gnu:/opt/trixie/lib")
        for tool in ("bin/condor_config_val", "bin/condor_ping", "bin/condor_q", "bin/condor_status",
                     "sbin/condor_advertise"):
            (self.root / "usr" / tool).write_text(f'#!/bin/sh\nexec {loader} /opt/trixie/{tool} "$@"\n')
            (self.root / "usr" / tool).chmod(0o755)
        (self.root / "etc/condor/config.d").mkdir(parents=True)
        (self.root / "etc/condor/condor_config").write_text("LOCAL_CONFIG_DIR = /etc/condor/config.d\n")
