"""What the RPM needs of EL9. test_package.py installs it."""

import os
import re
from pathlib import Path

from hosts import unpack_rpm
from images import output

from sandbox.waiting import wait_for

NEWEST_ON_EL9 = {"GLIBC": (2, 34), "GCC": (7, 0, 0), "OPENSSL": (3, 0, 0), "LIBSYSTEMD": (252,), "LIBXML2": (2, 9, 13)}
SAMPLE = Path(__file__).parents[1] / "fuzz/corpus/frontend/untidy-3.10.xml"


def test_it_asks_only_for_what_el9_has(rpm):
    needs = output("rpm", "--query", "--requires", "--package", rpm)
    assert set(re.findall(r"(?m)^lib(.+?)\.so", needs)) == {
        "c", "dl", "m", "gcc_s", "crypto", "curl", "pcre2-8", "systemd", "xml2", "zstd"}
    versions = re.findall(r"\((\w+)_([\d.]+)\)", needs)
    assert ("GLIBC", "2.34") in versions
    assert [each for each in versions if tuple(map(int, each[1].split("."))) > NEWEST_ON_EL9[each[0]]] == []
    assert "condor" in needs.split()
    assert ".so" not in output("rpm", "--query", "--provides", "--package", rpm)


def test_it_runs_on_the_glibc_of_el9(rpm, lab, tmp_path):
    """The other libraries are those that it was linked against, which are near to EL9's."""
    tree, el9 = tmp_path / "tree", Path(os.environ["EL9_LIBRARIES"]).resolve()
    glibc = el9 / "x86_64-conda-linux-gnu/sysroot/lib64"
    unpack_rpm(rpm, tree)
    program = tmp_path / "glidepath"
    program.write_text(f"#!/bin/sh\nexec {glibc}/ld-linux-x86-64.so.2 --inhibit-cache --library-path {glibc}:{el9}/lib "
                       f'{tree}/usr/bin/glidepath "$@"\n')
    program.chmod(0o755)
    assert "version 2.34" in output(glibc / "ld-linux-x86-64.so.2", "--version")

    service = lab.service
    service.binary = str(program)
    lab.pool.schedds[0].submit(30)
    service.start()
    wait_for("the Factory to queue pilots", lambda: lab.factory.entry.idle)
    loaded = set(re.findall(r"/\S+\.so\S*", Path(f"/proc/{service.pid}/maps").read_text()))
    assert {f"{glibc}/libc.so.6", f"{tree}/usr/lib64/glidepath/libstdc++.so.6"} <= loaded
    assert [each for each in loaded if not each.startswith((str(el9), str(tree)))] == []

    assert "serves stage.dir" in service.command("check").stdout  # libcurl
    wait_for("a record to replay", lambda: service.command("replay", "1").returncode == 0)  # zstd
    assert "name: myvo" in output(program, "import", SAMPLE)  # libxml2
