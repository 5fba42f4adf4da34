"""What reaches a Factory, what is believed of one, and where credentials must never appear."""

import base64
import hashlib
import socket
import time

import pytest
from arranging import accepted_request, change_entry, configure_group, wrap_tool
from observing import (assert_keeps_removing, await_idle_jobs, await_removal, await_request, await_revocation,
                       await_steady_removal, republished)

from sandbox.faults import pool_token_faults
from sandbox.lab import PILOT_KEY, PILOT_SCITOKEN
from sandbox.removal import is_revoked, lease_end
from sandbox.standin.factory import OTHER_USER
from sandbox.standin.keys import FactoryKey
from sandbox.tokens import read_jwt, scitoken
from sandbox.waiting import wait_for


def test_request_and_credentials_decrypt_to_what_was_configured(lab, service, factory, schedd):
    schedd.submit(30)
    configure_group(service, attrs={"COLOUR": {"value": 'say "blue"', "parameter": True},
                                    "SIZE": {"value": 7, "type": "int", "parameter": True}})
    service.start()
    ad = await_idle_jobs(factory, 30)
    request = accepted_request(factory.entry)
    path = service.folder / PILOT_SCITOKEN
    token_id = base64.b32encode(hashlib.md5(bytes(path)).digest()).decode()[:8]

    expected = {
        "Name": f"{token_id}_SiteA@v1@standin1@myvo.main", "ClientName": "myvo.main", "FrontendName": "myvo",
        "GroupName": "main", "FrontendHAMode": "master", "ReqName": "SiteA@v1@standin1",
        "ReqIdleGlideins": 10, "ReqMaxGlideins": 35, "ReqIdleLifetime": "0",
        "WebURL": service.config["stage"]["url"], "WebGroupURL": service.config["stage"]["url"] + "/group_main",
        "GlideinParamGLIDEIN_Collector": lab.pool.collector.address,
        "GlideinParamGLIDECLIENT_ReqNode": factory.collector.address,
        "GlideinParamCOLOUR": 'say "blue"', "GlideinParamSIZE": 7,
    }
    assert {name: ad.get(name) for name in expected} == expected
    assert request.secrets == {"SecurityName": "myvo", "SecurityClass": "frontend", "ScitokenId": token_id,
                               "frontend_scitoken": path.read_text().strip(), "SiteA.idtoken": request.pilot_token}
    assert wait_for("the global ad", lambda: factory.credentials.get("myvo.main")) == {
        "SecurityName": "myvo", "NumberOfCredentials": "1", token_id: path.read_text().strip(),
        f"SecurityClass{token_id}": "frontend"}


def test_pilot_token_is_scoped_and_names_the_site(service, factory):
    change_entry(factory, factory.entry, GLIDEIN_Max_Walltime=2 * 86400)
    service.start()
    header, claims = read_jwt(accepted_request(factory.entry).pilot_token)
    assert (header["alg"], header["kid"]) == ("HS256", "FRONTEND")
    assert (claims["sub"], claims["iss"]) == (f"SiteA@{socket.gethostname()}", "lab")
    assert set(claims["scope"].split()) == {"condor:/READ", "condor:/ADVERTISE_STARTD", "condor:/ADVERTISE_MASTER"}
    assert claims["exp"] - claims["iat"] == (7 + 2) * 86400 + 2 * 3600


def test_factory_gets_only_the_credentials_that_its_entries_use(service, factory):
    service.put_secret("cloud.scitoken", scitoken())
    unused = {"type": "scitoken", "file": "cloud.scitoken", "trust_domain": "cloud", "security_class": "frontend"}
    service.configure(credentials=[unused, *service.config["credentials"]])
    service.start()
    delivered = wait_for("the global ad", lambda: factory.credentials.get("myvo.main"))
    delivered = {value.strip() for value in [*delivered.values(), *accepted_request(factory.entry).secrets.values()]}
    assert (service.folder / PILOT_SCITOKEN).read_text().strip() in delivered
    assert (service.folder / "cloud.scitoken").read_text().strip() not in delivered


def test_removal_is_a_lease_that_is_renewed(service, factory):
    started = time.time()
    service.start()
    first = lease_end(await_removal(factory))
    assert started + 1800 - 2 <= first <= time.time() + 1800 + 1
    await_request(factory, "a later lease", lambda request: (lease_end(request) or 0) > first)


def test_lease_off_sends_a_plain_word_which_is_still_revoked(service, factory, schedd):
    service.config["factories"][0]["lease"] = "off"
    service.configure()
    service.start()
    assert await_removal(factory).source["ReqRemoveExcess"] == '"IDLE"'
    schedd.kill()
    await_revocation(factory)


def test_rotated_tokens_are_picked_up_without_a_reload(lab, service, factory):
    service.start()
    await_steady_removal(service, factory)
    renewed = scitoken()
    service.put_secret(PILOT_SCITOKEN, renewed)
    lab.restore_tokens()
    wait_for("the new SciToken", lambda: accepted_request(factory.entry).secrets["frontend_scitoken"] == renewed)
    wait_for("the new file", lambda: renewed in factory.credentials["myvo.main"].values())
    assert_keeps_removing(factory)


def test_new_factory_key_is_used(service, factory):
    service.start()
    accepted_request(factory.entry)
    with factory.lock:
        factory.key = FactoryKey()
    wait_for("a request under the new key",
             lambda: accepted_request(factory.entry).ad["ReqPubKeyID"] == factory.key.id)
    list(republished(factory, 1))
    with factory.lock:
        factory.rejections.clear()  # those under the old key


def test_entry_and_key_from_another_identity_are_ignored(service, factory):
    forged_entry = {**factory.entry_ad(factory.entry), "Name": "Forged@v1@standin1", "EntryName": "Forged"}
    forged_key = {**factory.global_ad(), **FactoryKey().attributes(), "Name": "standin1"}
    factory.collector.advertise("UPDATE_AD_GENERIC", [forged_entry, forged_key], user=OTHER_USER)
    service.start()
    for _ in republished(factory, 2):
        ads = factory.collector.query("glideclient|glideclientglobal")
        assert {ad["ReqPubKeyID"] for ad in ads} == {factory.key.id}
        assert not any("Forged" in ad["Name"] for ad in ads)
    assert f"{OTHER_USER}@standin1" in service.log()


def test_no_credential_is_sent_under_a_key_that_replaced_the_factorys(service, factory):
    forger = FactoryKey()
    factory.collector.advertise("UPDATE_AD_GENERIC", [{**factory.global_ad(), **forger.attributes()}], user=OTHER_USER)
    service.start()
    wait_for("the complaint", lambda: f"{OTHER_USER}@standin1" in service.log())
    for _ in service.watch():
        assert factory.collector.query("glideclient.*", f'ReqPubKeyID == "{forger.id}"') == []


def test_pilot_counts_from_another_identity_are_ignored(service, factory):
    factory.reports_pilots = False
    forged = {**factory.client_ad(factory.entry, "myvo.main"), "GlideinMonitorStatusRunning": 50}
    factory.collector.advertise("UPDATE_LICENSE_AD", [forged], user=OTHER_USER)
    service.start()
    await_removal(factory)  # fifty running pilots without a slot would have put the entry in doubt
    assert factory.collector.query("glidefactoryclient")


@pytest.mark.lab(factories=2)
def test_wrong_my_identity_is_a_failure(lab, service, factory):
    misnamed = lab.factories[1]
    service.config["factories"][1]["my_identity"] = "someone@else"
    service.configure()
    service.start()
    status = service.wait_for("the Factory to fail", lambda status: status.failure("factory"))
    detail = status.source(misnamed.collector.address)["failure"]["detail"]
    assert "someone@else" in detail and misnamed.frontend_identity in detail
    assert all(is_revoked(request) for request in republished(factory, 8))  # through a retry or two
    misnamed.stop()
    misnamed.rejections.clear()


def test_no_credential_reaches_a_log_an_argument_list_or_the_stage(lab, service, factory):
    calls = service.folder / "calls"
    for tool in ("condor_q", "condor_status", "condor_advertise", "condor_ping"):
        wrap_tool(service, tool, f'{{ echo {tool} "$@"; env; }} >>{calls}\nexec {tool} "$@"').inject()
    service.start()
    await_removal(factory)
    files = [*service.folder.glob("tokens/*/token"), service.folder / PILOT_SCITOKEN]
    tokens = [path.read_text() for path in files] + [accepted_request(factory.entry).pilot_token]
    outputs = [service.command(*command) for command in (["check"], ["plan", "--json"])]
    pool_token_faults(lab)["wrong token"].inject()
    await_revocation(factory)
    tokens += [path.read_text() for path in files]
    outputs += [service.command(*command) for command in (["check"], ["status"], ["status", "--json"])]
    service.stop()

    staged = [path for path in (service.folder / "stage").rglob("*") if path.is_file()]
    places = {str(path): path.read_bytes() for path in [calls, service.state_file, *staged]}
    places["log"] = service.log().encode()
    places["commands"] = "".join(output.stdout + output.stderr for output in outputs).encode()
    assert staged and b"condor_advertise" in places[str(calls)]
    secrets = [token.strip().rpartition(".")[2].encode() for token in tokens]
    secrets.append((service.folder / PILOT_KEY).read_bytes())
    assert [place for place, content in places.items() if any(secret in content for secret in secrets)] == []


def test_monitoring_ads_reach_the_pool_and_losing_them_only_warns(lab, service, factory):
    service.configure(monitor={"ads": True})
    service.start()
    wait_for("the monitoring ads", lambda: {ad["Name"] for ad in lab.pool.collector.query("glide.*")}
             == {"myvo", "SiteA@v1@standin1@myvo.main"})
    lab.set_pool_token(lab.pool.domain.token("frontend", scope="condor:/READ"))
    wait_for("the warning", lambda: "monitoring ads" in service.log())
    await_steady_removal(service, factory)
    assert_keeps_removing(factory)
