"""The package and its unit, on a clean Debian 13 that boots systemd, against a real pool."""

import json
import re
import shutil
from pathlib import Path

import pytest
from images import buildah, container, output

from sandbox.installing import admit, desk, paste, steps_left
from sandbox.waiting import wait_for

CONFIG = "/etc/glidepath/glidepath.yaml"


@pytest.fixture
def bare_host(clean_host, lab, cleanup, start_machine):
    """Booted, with the lab's desk as /desk."""
    root = Path(buildah("mount", cleanup.enter_context(container(clean_host))))
    host = start_machine(root, ["--boot", f"--bind={desk(lab)}:/desk"], ["systemd.mask=condor.service"])
    wait_for("the boot", lambda: host.attempt("systemctl is-active multi-user.target").returncode == 0)
    cleanup.callback(lambda: print(host.attempt("journalctl --unit=glidepath --lines=60").stdout))
    return host


@pytest.fixture
def host(bare_host, package, lab):
    shutil.copy(package, desk(lab) / "glidepath.deb")
    bare_host.run("apt-get install -y /desk/glidepath.deb")
    return bare_host


def set_up(host, lab):
    """As docs/install.md has it, but with the lab's short times."""
    factory = lab.factory
    admit(lab, "myvo@lab")
    lab.pool.schedds[0].submit(30)
    (host.root / "etc/condor/config.d/50-pool").write_text(
        f"COLLECTOR_HOST = {lab.pool.collector.address}\nTRUST_DOMAIN = lab\n")
    print(host.run(f"glidepath init --name myvo --factory {factory.collector.address} --make-key "
                   f"--factory-identity {factory.identity} --my-identity {factory.frontend_identity}"))
    with open(host.root / CONFIG[1:], "a") as file:
        file.write(f"interval: 1s\nsafety: {json.dumps(lab.service.config['safety'])}\n")
    host.run("mkdir /etc/systemd/system/glidepath.service.d; cd /etc/systemd/system/glidepath.service.d; "
             r"printf '[Service]\nWatchdogSec=10s\n' >test.conf; systemctl daemon-reload")

    def here(step):
        host.run(f"cd /desk\n{step}")

    def only_the_start_is_left():
        result = check(host)
        return result.returncode == 0 and len(steps := steps_left(result.stdout)) == 1 and steps

    print(first := check(host).stdout)
    paste(lab, steps_left(first), here)
    paste(lab, wait_for("check to pass", only_the_start_is_left), here)
    assert (host.unit("ActiveState"), host.unit("UnitFileState")) == ("active", "enabled")
    await_request(lab)


def check(host):
    return host.attempt(f"glidepath check --config {CONFIG}")


def await_request(lab, condition=lambda request: request["ReqIdleGlideins"] > 0):
    wait_for("the request", lambda: (request := lab.factory.entry.requests.get("myvo.main")) and condition(request.ad))


def await_status(host, text):
    wait_for(f"systemctl to show {text!r}", lambda: text in host.unit("StatusText"))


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

    # A reload that fails does not hang systemctl, and shows. One that works takes effect.
    host.run(f"cp {CONFIG} /root/good; echo 'setle: 1s' >>{CONFIG}; systemctl reload glidepath")
    assert "RELOAD FAILED" in host.unit("StatusText")
    host.run(f"cp /root/good {CONFIG}; sed -i 's/^  main:/&\\n    idle_glideins_lifetime: {{max: 777}}/' {CONFIG}")
    host.run("systemctl reload glidepath")
    assert "RELOAD FAILED" not in host.unit("StatusText")
    await_request(lab, lambda request: str(request["ReqIdleLifetime"]) == "777")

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


def test_upgrade_removal_and_purge(host, lab, package, tmp_path):
    assert host.unit("ActiveState") == "inactive"
    set_up(host, lab)
    host.run(f"glidepath down --entry SiteA --config {CONFIG}")
    pid, settings = host.unit("MainPID"), "find /etc/glidepath -type f -exec sha256sum {} +"
    before = host.run(settings)

    output("dpkg-deb", "--raw-extract", package, tmp_path / "next")
    control = tmp_path / "next/DEBIAN/control"
    control.write_text(re.sub(r"(?m)^Version: .*", r"\g<0>+next", control.read_text()))
    output("dpkg-deb", "-Znone", "--build", tmp_path / "next", desk(lab) / "next.deb")
    host.run("apt-get install -y /desk/next.deb")
    assert host.unit("ActiveState") == "active" and host.unit("MainPID") != pid
    assert host.run(settings) == before
    orders = json.loads(host.run(f"glidepath status --json --config {CONFIG}"))["orders"]
    assert [order["kind"] for order in orders] == ["down"]

    wait_for("the new process to publish", lab.factory.requests)
    host.run("dpkg --remove glidepath; test -s /var/lib/glidepath/state.json")
    assert (host.run(settings), lab.factory.requests()) == (before, [])
    host.run("dpkg --purge glidepath")
    host.run(f"test ! -e /var/lib/glidepath -a ! -e {CONFIG} -a -s /etc/glidepath/keys/FRONTEND")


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


def test_installed_files(host):
    host.run("systemd-analyze verify --man=no --recursive-errors=no glidepath.service")
    print(host.run("systemd-analyze security --threshold=20 glidepath.service").splitlines()[-1])
    assert host.run("dpkg --verify glidepath") == ""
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
