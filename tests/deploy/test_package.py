"""Each package and the unit, on a clean host that boots systemd, against a real pool."""

import json
import re

import pytest
from images import output
from operating import CONFIG, await_status, check, reload_with_a_change, set_up

from sandbox.installing import desk, steps_left
from sandbox.waiting import wait_for

only_debian = pytest.mark.parametrize("system", ["deb"], indirect=True)


def rotate(host, lab, token):
    (desk(lab) / "pool.token").write_text(token)
    host.run("cd /etc/glidepath/tokens/pool; install -m 640 -g glidepath /desk/pool.token .new; mv .new pool.token")


def test_life_of_the_unit(host, lab):
    set_up(host, lab)
    pid = host.unit("MainPID")
    assert host.run(f"stat -c %U /proc/{pid}") == "glidepath"
    await_status(host, "Gate open")
    print(done := check(host).stdout)
    assert "serves stage.dir" in done and "failed" not in done and steps_left(done) == []

    reload_with_a_change(host, lab)

    # A failing source closes the gate, and the watchdog stays fed for longer than its timeout.
    rotate(host, lab, lab.pool.domain.wrong_token("myvo"))
    await_status(host, "Gate closed: R1")
    fed = int(host.unit("WatchdogTimestampMonotonic"))
    wait_for("the watchdog to be fed on", lambda: int(host.unit("WatchdogTimestampMonotonic")) > fed + 11_000_000)
    rotate(host, lab, lab.pool.domain.token("myvo"))
    await_status(host, "Gate open")
    assert (host.unit("MainPID"), host.unit("NRestarts")) == (pid, "0")

    # Root could read this token, and `check` is not fooled.
    host.run("chmod 600 /etc/glidepath/tokens/pool/pool.token")
    await_status(host, "Gate closed: R1")
    assert (result := check(host)).returncode == 1
    host.run("".join(steps_left(result.stdout)))
    await_status(host, "Gate open")

    host.run(f"kill -STOP {pid}")
    wait_for("a restart", lambda: host.unit("NRestarts") == "1" and host.unit("ActiveState") == "active")
    assert "Watchdog timeout" in host.run("journalctl --unit=glidepath")
    await_status(host, "Gate open")

    assert lab.factory.requests()
    host.run("systemctl stop glidepath")
    assert (host.unit("Result"), host.unit("ExecMainStatus"), lab.factory.requests()) == ("success", "0", [])


def test_upgrade_and_removal(host, system, lab, tmp_path):
    assert host.unit("ActiveState") == "inactive"
    set_up(host, lab)
    host.run(f"glidepath down --entry SiteA --config {CONFIG}")
    pid, settings = host.unit("MainPID"), "find /etc/glidepath -type f -exec sha256sum {} + | sed s/.rpmsave$// | sort"
    before = host.run(settings)

    system.make_next_version(tmp_path)
    host.run(system.upgrade)
    assert host.unit("ActiveState") == "active" and host.unit("MainPID") != pid
    assert host.run(settings) == before
    orders = json.loads(host.run(f"glidepath status --json --config {CONFIG}"))["orders"]
    assert [order["kind"] for order in orders] == ["down"]

    wait_for("the new process to publish", lab.factory.requests)
    host.run(f"{system.remove}; test -s /var/lib/glidepath/state.json")
    assert (host.run(settings), lab.factory.requests()) == (before, [])


@only_debian
def test_purge_leaves_only_secrets(host, lab):
    set_up(host, lab)
    host.run("dpkg --purge glidepath")
    host.run(f"test ! -e /var/lib/glidepath -a ! -e {CONFIG} -a -s /etc/glidepath/keys/FRONTEND")


@only_debian
def test_meson_install_and_a_key_from_load_credential(bare_host, lab):
    host = bare_host
    output("meson", "install", "-C", "build/release", "--no-rebuild", "--destdir", host.root)
    host.run("systemd-sysusers && systemd-tmpfiles --create glidepath.conf && systemctl daemon-reload")
    set_up(host, lab)
    assert host.run(f"readlink /proc/{host.unit('MainPID')}/exe") == "/usr/local/bin/glidepath"

    host.run(f"""systemctl stop glidepath
                 mv /etc/glidepath/keys/FRONTEND /root
                 echo LoadCredential=FRONTEND:/root/FRONTEND >>/etc/systemd/system/glidepath.service.d/test.conf
                 sed -i 's|keys/FRONTEND|/run/credentials/glidepath.service/FRONTEND|' {CONFIG}
                 systemctl daemon-reload; systemctl start glidepath""")
    wait_for("a request, which needs the key", lab.factory.requests)


def test_installed_files(host, system):
    assert host.run("systemd-analyze verify --man=no --recursive-errors=no glidepath.service 2>&1") == ""
    print(host.run("systemd-analyze security --threshold=20 glidepath.service").splitlines()[-1])
    assert host.run(system.verify) == ""
    assert (host.root / "usr/share/bash-completion/completions/glidepath").exists()

    page = host.root / "usr/share/man/man1/glidepath.1.gz"
    assert output("sh", "-c", f"man --warnings --local-file {page} 2>&1 >/dev/null") == ""
    text = output("man", "--no-hyphenation", "--no-justification", "--local-file", page)
    commands = re.findall(r"^  (\w+)", host.run("glidepath --help"), re.MULTILINE)
    assert {"init", "run"} <= set(commands)
    for command in commands:
        section = re.search(rf"(?ms)^   glidepath {command}\b.*?(?=^ {{0,3}}\S)", text)[0]
        options = re.findall(r"^ +(?:-\w,)?(--[\w-]+)", host.run(f"glidepath {command} --help"), re.MULTILINE)
        assert [option for option in options if option not in section] == ["--help"]

    # Until it is configured it fails once, and stays failed.
    assert host.attempt("systemctl start glidepath").returncode != 0
    assert (host.unit("ActiveState"), host.unit("ExecMainStatus")) == ("failed", "2")
