"""Credentials in the running service: commands, minting, expiry, and what `check` says of them."""

import base64
import json
from fnmatch import fnmatch

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils
from observing import request_sizes

from sandbox.lab import PILOT_SCITOKEN
from sandbox.standin.entry import Entry
from sandbox.tokens import read_jwt, scitoken
from sandbox.waiting import wait_for


def put_script(service, name, body):
    """The script counts its runs in NAME.runs."""
    path = service.folder / name
    path.write_text(f'#!/bin/sh\ncd "$(dirname "$0")"\necho >>{name}.runs\n{body}\n')
    path.chmod(0o755)
    return [f"./{name}"]


def runs(service, name):
    path = service.folder / f"{name}.runs"
    return len(path.read_text()) if path.exists() else 0


def token_at(entry):
    request = entry.requests.get("myvo.main")
    return request and request.secrets["frontend_scitoken"]


def await_warning(service, words):
    return service.wait_for(f"a warning with {words!r}", lambda status: any(words in line for line in status.warnings))


def check(service):
    """Returns the exit status, and what was found, by result."""
    result = service.command("check", "--json")
    findings = json.loads(result.stdout)["checks"]
    return result.returncode, {kind: "\n".join(each["detail"] for each in findings if each["result"] == kind)
                               for kind in ("warning", "failed")}


@pytest.mark.lab(factories=2)
def test_token_command_runs_once_beside_the_cycles(lab, service):
    token = scitoken()
    service.put_secret("issued", token)
    command = put_script(service, "get", "until [ -e go ]; do sleep 0.1; done; cat issued; cat issued >&2")
    service.configure(credentials=[{"type": "scitoken", "name": "vault", "command": command, "timeout": "10m"}])
    service.start()
    waiting = await_warning(service, "waiting for its first token")
    service.wait_for("cycles to go on", lambda status: status.cycle > waiting.cycle)
    assert [factory.requests() for factory in lab.factories] == [[], []]

    (service.folder / "go").touch()
    wait_for("both Factories to get it", lambda: all(token_at(factory.entry) == token for factory in lab.factories))
    assert runs(service, "get") == 1
    assert token not in service.log() + service.command("status", "--json").stdout


def test_renewal_is_killed_at_its_deadline_and_tried_again(service, factory):
    token = scitoken()
    service.put_secret("issued", token)
    command = put_script(service, "renew", "[ -e go ] || sleep 600; mv issued renewed")
    service.configure(credentials=[
        {"type": "scitoken", "file": "renewed", "renew": {"command": command, "timeout": "1s"}}])
    code, found = check(service)
    assert code == 1 and "the running service renews it" in found["failed"]
    assert runs(service, "renew") == 0

    service.start()
    await_warning(service, "did not end within 1s")
    (service.folder / "go").touch()
    wait_for("the renewed token", lambda: token_at(factory.entry) == token)


@pytest.mark.lab(sites=("SiteA", "SiteB"))
def test_minted_tokens_verify_and_name_their_own_site(service, factory):
    key = ec.generate_private_key(ec.SECP256R1())
    service.put_secret("issuer.pem", key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8,
                                                       serialization.NoEncryption()))
    service.configure(credentials=[{"type": "scitoken", "name": "sites", "mint": {
        "signing_key": "issuer.pem", "key_id": "k1", "issuer": "https://issuer.invalid"}}])
    service.start()
    for entry in factory.entries:
        token = wait_for("a minted token", lambda: token_at(entry))
        message, _, encoded = token.rpartition(".")
        signature = base64.urlsafe_b64decode(encoded + "==")
        key.public_key().verify(
            utils.encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:])),
            message.encode(), ec.ECDSA(hashes.SHA256()))
        assert read_jwt(token)[1]["aud"] == f"{entry.name}.invalid:9619"

    publication = entry.requests["myvo.main"].ad["GlidepathPublication"]
    wait_for("a later request", lambda: entry.requests["myvo.main"].ad["GlidepathPublication"] != publication)
    assert token_at(entry) == token


def test_expired_token_gives_its_share_away_and_its_request_goes(service, factory, schedd):
    schedd.submit(30)
    service.put_secret("second", scitoken())
    service.configure(credentials=[*service.config["credentials"], {"type": "scitoken", "file": "second"}])
    service.start()
    wait_for("a split request", lambda: request_sizes(factory) == [(5, 17), (5, 18)])
    service.put_secret(PILOT_SCITOKEN, scitoken(lifetime=-1))
    wait_for("one whole request", lambda: request_sizes(factory) == [(10, 35)])
    await_warning(service, "expired at")


def test_check_runs_a_token_command_and_only_warns_of_risks(service, factory):
    with factory.lock:
        factory.entry.attributes = {"GlideinWMSVersion": "glideinWMS 3.11.3-1"}
        factory.cycle()
    service.config["factories"][0]["request_format"] = "3.10"
    service.put_secret("issued", scitoken())
    service.put_secret("ageing", scitoken(lifetime=600))
    service.put_secret("tokens/pool/README", "a note".encode("utf-16"))
    service.configure(credentials=[
        {"type": "scitoken", "name": "vault", "command": put_script(service, "get", "cat issued"),
         "readable_by_jobs": True},
        {"type": "scitoken", "file": "ageing", "readable_by_jobs": True}])
    service.wait_until_plan_works()
    code, found = check(service)
    assert (code, found["failed"]) == (0, "")
    assert "ageing expires at" in found["warning"] and "is passed over" in found["warning"]
    assert "is long-lived (over 6h) and is good for any audience" in found["warning"]

    (service.folder / "issued").unlink()
    code, found = check(service)
    assert code == 1 and "exited with status 1" in found["failed"]
    assert not (service.folder / "state").exists()


def test_the_3_11_format_keeps_the_pilots_and_keeps_the_submit_token_from_them(service, factory, schedd):
    old, new = factory.entry, Entry("SiteB", {"GlideinWMSVersion": "glideinWMS v3.11.3-1.osg "})
    with factory.lock:
        factory.entries.append(new)
    schedd.submit(30)
    data = scitoken()
    service.put_secret("data.token", data)
    payload = {"type": "scitoken", "purpose": "payload", "label": "osdf", "file": "data.token"}
    settings = service.config["factories"][0]
    settings["request_format"] = "3.10"
    service.config["credentials"][0]["readable_by_jobs"] = True
    service.configure(credential_ids="3.11", credentials=[*service.config["credentials"], payload])
    service.start()
    await_warning(service, "may pass our submit token on to worker nodes")
    pilots = list(wait_for("pilots", lambda: new.pilots))

    del settings["request_format"]
    service.configure()
    service.reload()
    request = wait_for("the new format", lambda: new.requests["myvo.main"].is_3_11 and new.requests["myvo.main"])
    assert request.owner == pilots[0].request.owner and request.ad["Name"] == pilots[0].request.ad["Name"]
    assert new.pilots == pilots and not old.requests["myvo.main"].is_3_11

    [submit] = request.secrets["RequestCredentials"]
    assert (submit.purpose, submit.text) == ("request", (service.folder / PILOT_SCITOKEN).read_text().strip())
    assert submit.file_name == "credential_myvo.main_SiteB.scitoken"
    for_jobs, callback = request.secrets["PayloadCredentials"]
    assert (for_jobs.purpose, for_jobs.text) == ("payload", data)
    assert fnmatch(for_jobs.file_name, "credential_osdf_myvo.main_SiteB_*_data.token.scitoken")
    assert (callback.purpose, callback.file_name) == ("callback", "credential_myvo.main_SiteB.idtoken")
    service.wait_for("the warning to go", lambda status: "worker nodes" not in "".join(status.warnings))


@pytest.mark.lab(schedds=2)
def test_the_pool_takes_a_token_from_a_sites_own_key_and_check_fails_until_it_can(lab, service, factory):
    site = "East_-_Lab_2"
    with factory.lock:
        factory.entry.attributes = {"GLIDEIN_Site": "East - Lab 2"}
        factory.cycle()
    lab.pool.schedds[1].submit(3)
    service.put_secret(f"sites/{site}", "a key that the pool lacks")
    service.configure(pool={"site_signing_keys": "sites", "schedds": ["s1@lab"]})
    service.wait_until_plan_works()
    code, found = check(service)
    assert code == 1 and f"the collector lacks the key {site}" in found["failed"]

    service.put_secret(f"sites/{site}", lab.pool.domain.add_key(site).file_content())
    lab.pool.collector.reconfigure()
    wait_for("check to pass", lambda: check(service)[0] == 0)
    wait_for("the unread schedd to be named", lambda: "holds 3 idle jobs" in check(service)[1]["warning"])

    factory.entry.capacity = 1
    lab.pool.schedds[0].submit(3)
    service.start()
    [slot] = wait_for("a pilot to join", lab.pool.slots)
    assert slot["AuthenticatedIdentity"].startswith(f"{site}@")
    assert read_jwt(factory.entry.pilots[0].request.pilot_token)[0]["kid"] == site
