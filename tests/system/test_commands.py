"""`check`, `plan`, `status`, usage, and the exit codes: 0 for success, 1 for a failure, 2 for bad input."""

import re

import pytest
from arranging import configure_group
from observing import await_failure, await_idle_jobs, await_removal

from sandbox.faults import pool_token_faults
from sandbox.lab import PILOT_KEY, PILOT_SCITOKEN
from sandbox.service import Status
from sandbox.tokens import scitoken
from sandbox.waiting import wait_for


def await_success(service, *command):
    """The lab's collector is too young to be believed for its first second or two."""
    return wait_for(f"{command[0]} to succeed", lambda: (done := service.command(*command)).returncode == 0 and done)


def test_help_and_version(service):
    overview = service.execute([service.binary, "--help"])
    assert overview.returncode == 0
    for command in ("run", "plan", "check", "status", "ignore"):
        assert re.search(rf"^\s+{command}\b", overview.stdout, re.MULTILINE)
        details = service.execute([service.binary, command, "--help"])
        assert details.returncode == 0 and "--config" in details.stdout
    version = service.execute([service.binary, "--version"])
    assert version.returncode == 0 and re.search(r"\d+\.\d+", version.stdout)


def test_bad_usage(service):
    for arguments in ([], ["fly"], ["plan", "--nonsense"], ["check", "--config", str(service.folder / "absent.yaml")]):
        result = service.execute([service.binary, *arguments])
        assert (result.returncode, result.stdout) == (2, ""), arguments
        assert result.stderr


@pytest.mark.parametrize("good, bad, named", [
    ("settle: 1s", "setle: 1s", ["setle", "settle"]),
    ("type: idle", "type: idel", ["idel", "idle"]),
    ("interval: 1s", "interval: fast", ["interval"]),
    ("lease: 30m", "lease: 5s", ["lease"]),
    ("jobs: JobUniverse == 5", "jobs: JobUniverse ==", ["jobs"]),
], ids=["unknown_key", "unknown_value", "not_a_duration", "lease_too_short", "bad_expression"])
def test_bad_configuration_is_located_and_explained(service, factory, good, bad, named):
    text = service.config_file.read_text()
    line = text[:text.index(good)].count("\n") + 1
    service.config_file.write_text(text.replace(good, bad))
    for command in (["check", "--offline"], ["plan"], ["run"]):
        result = service.command(*command)
        assert result.returncode == 2
        assert all(word in result.stderr for word in [f"{service.config_file}:{line}", *named]), result.stderr
    assert factory.requests() == []


def test_check_offline_asks_no_daemon(lab, service):
    lab.pool.stop()
    assert service.command("check", "--offline").returncode == 0
    assert service.command("check").returncode == 1


def test_check_warns_of_target_in_the_job_constraint(service):
    configure_group(service, jobs="TARGET.Memory > 5")
    result = service.command("check", "--offline")
    assert result.returncode == 0 and "TARGET" in result.stdout + result.stderr


def test_check_names_each_source_and_publishes_nothing(lab, service, factory, schedd):
    output = await_success(service, "check").stdout
    assert schedd.name in output and factory.collector.address in output
    assert factory.collector.query("glideclient|glideclientglobal") == []


@pytest.mark.parametrize("spoil, named", [
    (lambda lab: pool_token_faults(lab)["wrong token"].inject(), "authentication"),
    (lambda lab: lab.pool.schedds[0].kill(), "s1@lab"),
    (lambda lab: lab.set_factory_token(lab.factory, lab.factory.domain.token("othervo")), "othervo@standin1"),
    (lambda lab: lab.service.put_secret(PILOT_SCITOKEN, scitoken(lifetime=-60)), "expired"),
    (lambda lab: (lab.service.folder / PILOT_KEY).unlink(), "FRONTEND"),
    (lambda lab: lab.service.configure(stage={"url": lab.service.config["stage"]["url"] + "/wrong"}), "/wrong"),
], ids=["wrong_token", "dead_schedd", "other_identity", "expired_scitoken", "no_signing_key", "wrong_stage_url"])
def test_check_finds(lab, service, spoil, named):
    service.start()
    await_success(service, "check")
    spoil(lab)
    result = service.command("check")
    assert result.returncode == 1 and named in result.stdout + result.stderr
    lab.factory.stop()  # what the service sends from here on may be as spoilt as its files
    lab.factory.rejections.clear()


def test_plan_shows_the_request_and_publishes_and_stores_nothing(service, factory, schedd):
    schedd.submit(30)
    before = set(service.folder.rglob("*"))
    entry = Status(await_success(service, "plan", "--json").stdout).entry()
    assert (entry["idle_jobs"], entry["request"]["idle"], entry["request"]["max"]) == (30, 10, 35)
    assert "SiteA" in await_success(service, "plan").stdout
    assert factory.collector.query("glideclient|glideclientglobal") == []
    assert set(service.folder.rglob("*")) == before


def test_plan_fails_if_a_source_does(service, schedd):
    await_success(service, "plan")
    schedd.kill()
    result = service.command("plan", "--json")
    assert result.returncode == 1
    assert Status(result.stdout).failure("schedd", schedd.name) == "connectivity"


def test_status_agrees_with_the_factory_and_explains_a_block(service, factory, schedd):
    schedd.submit(30)
    service.start()
    await_idle_jobs(factory, 30)
    request = await_removal(factory)
    # The Factory has a request before the cycle that sent it has ended.
    service.wait_for("the cycle to end",
                     lambda status: (status.entry().get("request") or {}).get("removal") == "IDLE")
    status = Status(service.command("status", "--json").stdout)
    assert (status.json["name"], status.json["pid"], status.gate_open) == ("myvo", service.pid, True)
    assert {"pool", "schedd", "factory"} <= {source["kind"] for source in status.sources if source["state"] == "ok"}
    assert (status.entry()["factory"], status.entry()["entry"]) == (factory.collector.address, request["ReqName"])
    assert status.entry()["request"] == {
        "idle": request["ReqIdleGlideins"], "max": request["ReqMaxGlideins"], "removal": "IDLE", "margin": 0}

    schedd.kill()
    remedy = await_failure(service, "schedd", "connectivity").source(schedd.name)["failure"]["remedy"]
    table = service.command("status")
    assert table.returncode == 0
    assert all(word in table.stdout for word in ("closed", "R1", schedd.name, "SiteA", remedy))


def test_status_without_a_service(service):
    for _ in ("never started", "killed, leaving its socket"):
        result = service.command("status")
        assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
        service.start()
        service.kill()


def test_orders_and_status_work_while_the_file_is_broken(service, factory):
    service.start()
    service.wait_for("the entry", lambda status: status.entry())
    good = service.config_file.read_text()
    for broken in (good.replace("settle:", "setle:"), good.replace("state_dir:", "stat_dir:"), good + "[",
                   good + "files: [{path: absent.sh}]\n"):
        service.config_file.write_text(broken)
        assert service.command("check", "--offline").returncode == 2
        down = service.command("down", "--site", "Site*", "--reason", "new roof")
        assert down.returncode == 0 and "has errors" in down.stderr, down.stderr
        assert "down site Site*: new roof" in service.command("status").stdout
    service.wait_for("the entry to be down", lambda status: status.entry()["down"])
    assert "did you mean 'SiteA'" in service.command("down", "--site", "SiteB").stderr
    assert service.command("up", "--site", "Site*").returncode == 0

    service.reload()
    service.wait_for("the reload to fail", lambda status: status.json["reload_error"])
    assert "The last reload failed" in service.command("status").stdout
    service.config_file.write_text(good)
    service.reload()
    service.wait_for("the reload to work", lambda status: not status.json["reload_error"])
    assert service.execute(["env", f"GLIDEPATH_CONFIG={service.config_file}", service.binary, "status"]).returncode == 0


@pytest.mark.lab(sites=["SiteA", "SiteB"])
def test_a_changed_file_is_previewed_and_not_explained_in_silence(service, factory, schedd):
    schedd.submit(30, DESIRED_Sites="SiteA")
    service.start()
    await_idle_jobs(factory, 30)
    assert service.command("plan", "--diff").stdout == "Nothing would change.\n"
    assert service.command("explain", "--entry", "SiteA").stderr == ""

    configure_group(service, idle_glideins_per_entry={"max": 4})
    preview = await_success(service, "plan", "--diff")
    assert preview.stderr == "" and "SiteB" not in preview.stdout
    assert "idle 10, max 35, removal IDLE -> idle 4, max 35" in " ".join(preview.stdout.split())
    assert "differs from the file that the running service loaded" in service.command("explain", "--job", "1").stderr
