"""`explain` and `replay`, on what the real service recorded."""

import ctypes
import json

from observing import await_idle_jobs, await_removal, await_revocation
from watching import CHECKOUT

from sandbox.waiting import wait_for


def answer(service, *command):
    result = service.command(*command, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def steps_of(explained):
    (account,) = explained["explanations"]
    return {step["subject"]: step for step in account["steps"]}


def test_a_closing_of_the_gate_is_recorded_and_can_be_explained_afterwards(lab, service, factory, schedd):
    schedd.submit(9)
    schedd.submit(1, DESIRED_Sites="Elsewhere")
    service.wait_until_plan_works()
    fresh = answer(service, "explain", "--entry", "SiteA")
    assert fresh["record"] is None and steps_of(fresh)["REQUEST idle"]["result"] == "3"

    service.start()
    await_idle_jobs(factory, 9)
    await_removal(factory)
    assert steps_of(answer(service, "explain", "--job", "1.4"))["SiteA@v1@standin1"]["result"] == "matches"
    told = service.command("explain", "--job", "2").stdout
    assert 'job.DESIRED_Sites = "Elsewhere"' in told and "(record " in told
    missing = service.command("explain", "--job", "7.0")
    assert missing.returncode == 1 and "none has a job 7.0" in missing.stderr
    assert "did you mean 'SiteA'" in service.command("explain", "--entry", "SiteB").stderr

    lab.set_pool_token(lab.pool.domain.wrong_token("frontend"))
    await_revocation(factory)
    wait_for("the closing to be recorded", lambda: "gate closed" in service.command("replay").stdout)
    service.stop()

    records = answer(service, "replay")["records"]
    changes = {record["change"]: record for record in records}
    # The gate may open before the Factory has a surplus.
    opened = str(next(record for record in records if record["removing"])["record"])
    closed = str(changes["gate closed"]["record"])
    assert changes["gate opened"]["record"] <= int(opened)
    replayed = answer(service, "replay", opened)
    assert replayed["same"] and [(each["idle"], each["permitted"]) for each in replayed["requests"]] == [(3, "IDLE")]
    assert "are the same as recorded" in service.command("replay", closed).stdout
    then = steps_of(answer(service, "explain", "--entry", "SiteA", "--record", closed))
    assert then["REQUEST removal"]["result"] == "NO"
    assert answer(service, "explain", "--job", "2.0", "--record", opened)["explanations"]

    (file,) = (service.folder / "state" / "records").glob(f"{opened:0>9}.*")
    file.write_bytes(file.read_bytes()[:-9])
    damaged = service.command("replay", opened)
    assert damaged.returncode == 1 and "damaged" in damaged.stderr


def test_an_entry_that_cannot_be_seen_is_not_just_called_missing(service, factory):
    factory.pause()
    factory.collector.kill()
    told = service.command("explain", "--entry", "SiteA")
    assert told.returncode == 1 and f"factory {factory.collector.address} is failing" in told.stderr


def test_a_request_that_no_credential_fits_is_not_told_as_sent(service, schedd):
    schedd.submit(3)
    service.config["credentials"][0]["trust_domain"] = "other"
    service.configure()

    def is_told():
        entry, job = (service.command("explain", *about).stdout for about in (["--entry", "SiteA"], ["--job", "1.0"]))
        return "sends NO REQUEST" in entry and "no request is sent there: no credential fits" in job and entry

    assert "(record " not in wait_for("a fresh plan to tell", is_told)
    service.start()
    wait_for("the service's cycle to tell", lambda: "(record " in (is_told() or ""))


def test_replay_tells_a_newer_rule_from_another_difference(service):
    zstd = ctypes.CDLL("libzstd.so.1")
    summary, packed = (CHECKOUT / "tests/fixtures/record-format-1").read_bytes().split(b"\n", 1)
    buffer = ctypes.create_string_buffer(1 << 20)
    size = zstd.ZSTD_decompress(buffer, len(buffer), packed, len(packed))
    content = buffer.raw[:size]
    folder = service.folder / "state" / "records"
    folder.mkdir(parents=True)

    def as_stored(text):
        return len(text).to_bytes(8, "little") + text

    for reason, newer in (b"budget", True), (b"curbed_schedd", False):
        changed = content.replace(as_stored(b"pilots_unseen"), as_stored(reason))
        size = zstd.ZSTD_compress(buffer, len(buffer), changed, len(changed), 1)
        (folder / "000000001.record").write_bytes(summary + b"\n" + buffer.raw[:size])
        result = service.command("replay", "1", "--json")
        replayed = json.loads(result.stdout)
        assert (replayed["same"], replayed["newer_rules"], result.returncode) == (False, newer, 0 if newer else 1)
        assert ("rule R11 has changed" in service.command("replay", "1").stdout) == newer
