"""From `init` to a request, secrets as Kubernetes mounts them, and the shell's view of the commands."""

import functools
import http.server
import json
import os
import re
import ssl
import subprocess
import threading
from pathlib import Path

import pytest
import yaml
from observing import await_failure, await_removal, await_revocation

from sandbox.certificates import Certificate
from sandbox.installing import admit, desk, paste, project_volume, steps_left
from sandbox.lab import POOL_TOKEN
from sandbox.ports import reserve_port
from sandbox.service import Service, find_binary
from sandbox.standin.stage import PilotSetup
from sandbox.waiting import wait_for

DEPLOY = Path(__file__).parents[2] / "deploy"


def glidepath(*arguments, **host_settings):
    settings = {f"_CONDOR_{name}": value for name, value in host_settings.items()}
    return subprocess.run([find_binary(), *map(str, arguments)], capture_output=True, text=True,
                          env={**os.environ, "CONDOR_CONFIG": "ONLY_ENV", **settings})


def test_init_and_the_commands_that_check_lists_lead_to_a_request(lab, factory, schedd, request):
    admit(lab, "myvo@lab")
    schedd.submit(5, DESIRED_Sites="SiteA")
    folder = lab.folder / "it's new"
    made = glidepath("init", "--config", folder / "glidepath.yaml", "--name", "myvo", "--make-key",
                     "--factory", factory.collector.address, "--factory-identity", factory.identity,
                     "--my-identity", factory.frontend_identity, "--state-dir", folder / "state",
                     "--stage-url", f"http://127.0.0.1:{reserve_port()}/stage",
                     COLLECTOR_HOST=lab.pool.collector.address, TRUST_DOMAIN="lab")
    assert made.returncode == 0, made.stderr
    assert (folder / "keys/FRONTEND").stat().st_mode & 0o777 == 0o600
    service = Service(folder, yaml.safe_load((folder / "glidepath.yaml").read_text()))
    request.addfinalizer(service.close)
    assert "policy" not in service.config and "match" not in service.config["groups"]["main"]
    service.configure(interval="1s", safety=lab.service.config["safety"], monitor={"listen": None})

    first = service.command("check")
    assert first.returncode == 1 and "lacks the key FRONTEND" in first.stdout
    paste(lab, steps_left(first.stdout), lambda step: subprocess.run(["sh", "-ec", step], cwd=desk(lab), check=True))

    def all_done():
        report = json.loads(service.command("check", "--json").stdout)
        return report["ok"] and report["to_do"] == [] and report

    assert "its key and issuer are known" in [each["detail"] for each in wait_for("check to pass", all_done)["checks"]]
    service.start()
    wait_for("the Factory to queue pilots", lambda: factory.entry.idle)
    wait_for("the monitoring ads, which need the token's DAEMON scope", lambda: lab.pool.collector.query("glide.*"))

    def requested(*options):
        return json.loads(service.command("plan", "--json", *options).stdout)["groups"][0]["entries"][0]["request"]

    assert requested()["idle"] == requested("--policy", "packing")["idle"] != requested("--policy", "classic")["idle"]

    sent = factory.entry.requests["myvo.main"]
    pilot = PilotSetup(lab.folder / "pilot", sent.ad, sent.parameters)
    # GlideinWMS's manual forbids this one as a parameter.
    assert pilot.config["SLOTS_LAYOUT"] == "partitionable" and "SLOTS_LAYOUT" not in sent.parameters
    assert "TARGET.DESIRED_Sites" in pilot.config["GLIDECLIENT_Group_Start"]


def test_init_replaces_no_setting_and_no_key(tmp_path):
    file, key = tmp_path / "glidepath.yaml", tmp_path / "keys/FRONTEND"
    flags = ["init", "-c", file, "--name", "myvo", "--factory", "factory.example.org:9618", "--make-key",
             "--stage-url", "https://www.example.org/stage"]
    pool = ["--collector", "cm1.example.org,[::1]:9618?sock=collector", "--trust-domain", "example.org"]
    for more, named in (([], "--collector"), (pool[:2], "--trust-domain"),
                        ([*pool, "--my-identity", "a\nb: c"], "my_identity")):
        refused = glidepath(*flags, *more)
        assert (refused.returncode, list(tmp_path.iterdir())) == (2, []) and named in refused.stderr

    file.write_text((DEPLOY / "debian/glidepath.yaml").read_text())
    assert glidepath(*flags, *pool).returncode == 0
    text, secret = file.read_text(), key.read_bytes()
    assert yaml.safe_load(text)["pool"]["collectors"] == pool[1].split(",")
    assert yaml.safe_load(text)["factories"][0]["identity"] == "gfactory@factory.example.org"
    assert glidepath(*flags, *pool, "--vo", "other").returncode == 2
    assert file.read_text() == text
    file.unlink()
    assert glidepath(*flags, *pool).returncode == 0
    assert key.read_bytes() == secret


def test_check_fetches_an_https_stage_only_from_a_verified_server(lab, service, request):
    authority = Certificate(lab.folder, "authority")
    certificate = Certificate(lab.folder, "localhost", authority)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.file, certificate.key_file)
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=service.folder))
    request.addfinalizer(server.server_close)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    request.addfinalizer(server.shutdown)

    def finding(host, trusted):
        url = f"https://{host}:{server.server_port}/stage"
        service.configure(stage={"url": url, "listen": None})
        service.environment["SSL_CERT_FILE"] = trusted.file
        assert service.command("stage").returncode == 0
        checks = json.loads(service.command("check", "--json").stdout)["checks"]
        return next(each["detail"] for each in checks if each["subject"] == f"stage {url}")

    assert finding("localhost", authority) == "serves stage.dir"
    assert "unable to get local issuer" in finding("localhost", Certificate(lab.folder, "other"))
    assert "subject name matches" in finding("127.0.0.1", authority)


def test_a_kubernetes_secret_serves_and_rotates(lab, service, factory):
    volume, temporary = lab.folder / "volume", lab.folder / "tmp"
    temporary.mkdir()
    service.environment["TMPDIR"] = str(temporary)
    service.configure(state_dir=str(service.folder / "state"), stage={"dir": str(service.folder / "stage")})
    files = {str(path.relative_to(service.folder)): path.read_bytes() for path in service.folder.rglob("*")
             if path.is_file()}
    project_volume(volume, files, os.getgid())
    service.config_file = volume / "glidepath.yaml"
    service.start()
    await_removal(factory)

    project_volume(volume, {**files, POOL_TOKEN: lab.pool.domain.wrong_token("frontend").encode()}, os.getgid())
    await_revocation(factory)
    await_failure(service, "pool", "authentication")
    project_volume(volume, files, os.getgid())
    await_removal(factory)

    (volume / POOL_TOKEN).chmod(0o444)
    await_revocation(factory)
    assert f"chmod o= {volume / POOL_TOKEN}\n" in service.command("check").stdout
    service.stop()
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("name, extract", [
    ("debian/glidepath.yaml", lambda text: re.sub("^#", "", text, flags=re.MULTILINE)),
    ("kubernetes/glidepath.yaml", lambda text: next(yaml.safe_load_all(text))["data"]["glidepath.yaml"].replace(
        "ha:\n", "ha:\n  instance: glidepath-0\n")),  # for the pod's host name
], ids=["package", "kubernetes"])
def test_shipped_configuration_is_valid(tmp_path, name, extract):
    (tmp_path / "glidepath.yaml").write_text(extract((DEPLOY / name).read_text()))
    result = glidepath("check", "--offline", "--config", tmp_path / "glidepath.yaml")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("words, offered", [
    ("dr", ["drain"]), ("--v", ["--version"]), ("drain --c", ["--config", "--cancel"]), ("init --ma", ["--make-key"]),
    ("down --for ''", []), ("check -c ''", ["(files)"]), ("fly --x", []),
])
def test_completion(words, offered):
    script = f"""source {DEPLOY}/manual/glidepath.bash; compopt() {{ echo '(files)'; }}
                 COMP_WORDS=("$1" {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
                 _glidepath "$1" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script, "-", find_binary()], text=True).split() == offered
