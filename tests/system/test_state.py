"""The state folder: what survives a restart, and what happens when it cannot be trusted."""

import json
import time

import pytest
from arranging import configure_group
from observing import assert_stays_revoked, await_failure, await_idle_jobs, await_removal, await_revocation

from sandbox.account import IS_ROOT
from sandbox.waiting import wait_for

DAMAGE = {
    "garbage": lambda good: b"\x00\xff not JSON",
    "empty": lambda good: b"",
    "truncated": lambda good: good[:len(good) // 2],
    "wrong_shape": lambda good: json.dumps({key: 1 if key == "format" else "?" for key in json.loads(good)}).encode(),
    "newer": lambda good: json.dumps({**json.loads(good), "format": 99}).encode(),
}


def proposal_of_one_cycle(service):
    service.configure(interval="20m")
    service.start()
    status = service.wait_for("the first cycle", lambda status: status.entry() and status.group()["view"] == "full")
    service.stop()
    return status.entry()["proposed"]


def test_idle_history_survives_a_restart(service, factory):
    configure_group(service, removal={"type": "no", "track_requests": False})
    service.start()
    service.wait_for("six idle cycles", lambda status: status.entry().get("proposed", "NO") != "NO")
    service.stop()
    assert json.loads(service.state_file.read_text())["format"] == 4

    assert proposal_of_one_cycle(service) != "NO"
    service.state_file.unlink()
    assert proposal_of_one_cycle(service) == "NO"


@pytest.mark.parametrize("damage", DAMAGE)
def test_unreadable_state_closes_the_gate_and_is_kept(service, factory, schedd, damage):
    service.start()
    await_removal(factory)
    service.kill()
    damaged = DAMAGE[damage](service.state_file.read_bytes())
    service.state_file.write_bytes(damaged)

    schedd.submit(6)
    service.start()
    assert not await_failure(service, "state", "storage").gate_open
    wait_for("a message that names the file", lambda: "state.json cannot be used" in service.log())
    assert await_idle_jobs(factory, 6)["ReqIdleGlideins"] > 0, "growth goes on"
    assert_stays_revoked(factory)
    service.stop()
    assert service.state_file.read_bytes() == damaged


def test_side_files_that_cannot_be_read_are_kept_and_partial_ones_are_swept(service):
    folder, hour = service.state_file.parent, int(time.time()) // 3600 * 3600
    (folder / "accounting").mkdir(parents=True)
    kept = {"problems.json": '{"format": 99}', "history.json": "{", "accounting/sites.json": '{"format": 1}',
            **{f"accounting/{start}.json": '{"format": 99}' for start in (hour, hour + 3600)}}
    for name, text in {**kept, "accounting/.partial-abcdef": ""}.items():
        (folder / name).write_text(text)
    service.start()
    wait_for("a warning for each store", lambda: service.log().count("it is left untouched") == 4)
    assert not (folder / "accounting/.partial-abcdef").exists()

    (folder / "history.json").unlink()
    del kept["history.json"]
    wait_for("the history to be saved again", (folder / "history.json").exists)
    service.stop()
    assert {name: (folder / name).read_text() for name in kept} == kept


def test_unwritable_state_closes_the_gate(service, factory):
    folder = service.state_file.parent
    service.start(setpriv=["--bounding-set=-dac_override"] if IS_ROOT else [])  # or root could write regardless
    await_removal(factory)
    folder.chmod(0o500)
    try:
        await_revocation(factory)
        await_failure(service, "state", "storage")
        assert_stays_revoked(factory)
        assert json.loads(service.state_file.read_text())["format"] == 4
    finally:
        folder.chmod(0o700)
    await_removal(factory)


def test_second_service_on_one_state_folder_is_refused(service, factory):
    service.start()
    await_removal(factory)
    second = service.command("run")
    assert second.returncode == 1 and str(service.pid) in second.stderr
    status = service.status()
    assert status.json["pid"] == service.pid and status.gate_open
    assert factory.requests(), "the second must not withdraw the first's requests"
