"""`plan --diff` against a running service, whose cycles the tests begin."""

import json
import shutil
import time

import pytest
from arranging import add_running_pilots, configure_group
from observing import await_idle_jobs, await_request, find_request

from sandbox.account import ACCOUNT, IS_ROOT, hand_over
from sandbox.lab import PILOT_SCITOKEN
from sandbox.waiting import wait_for


def preview(service, *options):
    """Returns the JSON, and the text on one line."""
    as_json, as_text = (service.command("plan", "--diff", *options, *more) for more in (["--json"], []))
    assert (as_json.returncode, as_text.returncode) == (0, 0), as_text.stderr
    print(as_text.stdout, as_text.stderr)
    assert "hunter" not in as_json.stdout + as_text.stdout
    return json.loads(as_json.stdout), " ".join(as_text.stdout.split())


def stored(service):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size)
            for folder in ("stage", "state/records") for path in (service.folder / folder).rglob("*")
            } | {"state": service.state_file.read_bytes()}


def await_records(service, count):
    wait_for("the record", lambda: len(list((service.folder / "state/records").glob("*.record"))) >= count)


@pytest.mark.lab(sites=["SiteA", "SiteB"])
def test_a_preview_shows_all_that_a_reload_changes_and_changes_nothing(service, factory, schedd):
    script = service.folder / "check.sh"
    script.write_text("true\n")
    service.configure(interval="10m", files=["check.sh"], attrs={"PASSWORD": "hunter2"})
    schedd.submit(30, DESIRED_Sites="SiteA")
    service.wait_until_plan_works()
    service.start()
    await_idle_jobs(factory, 30)
    add_running_pilots(factory, factory.entry, 3)
    await_records(service, 1)
    assert preview(service)[1] == "Nothing would change."

    script.write_text("false\n")
    assert preview(service)[1] == "Staged files, for new pilots: files[check.sh]: other content"

    service.config["credentials"][0]["name"] = "renamed"
    service.configure(attrs={"PASSWORD": "hunter3"}, safety={"settle": "2s"})
    before, request = stored(service), find_request(factory)
    diff, text = preview(service)
    assert stored(service) == before and find_request(factory) == request
    assert diff["changes"] == diff["jobs"] == []
    assert [each["key"] for each in diff["attrs"] + diff["settings"]] == ["attrs.PASSWORD", "safety.settle"]
    assert "The credential ids of 2 requests would change" in text and "Pilots keep their earlier id" in text
    at_a = diff["ids"][0]
    assert at_a["entry"].startswith("SiteA@") and at_a["ends_an_id"] and at_a["running_pilots"] >= 3

    service.run_cycle()
    foretold = {at_a[side][0]["id"] for side in ("running", "planned")}
    wait_for("a request under each id", lambda: foretold == {
        each["Name"].split("_")[0] for each in factory.requests() if "SiteA@" in each["Name"]})
    assert preview(service)[1] == "Nothing would change."

    last_read = time.time()
    wait_for("a later second", lambda: time.time() > last_read + 1.1)
    service.put_secret(PILOT_SCITOKEN, "no token")
    assert "renamed: other content, which the next cycle takes even without a reload (usable ->" in preview(service)[1]

    service.configure(name="other")
    assert preview(service)[0]["needs_restart"] == ["name"]


@pytest.mark.lab(sites=["SiteA", "SiteB"], schedds=2)
def test_a_preview_finds_the_jobs_that_lose_their_entries_now_and_in_the_records(lab, service, factory):
    first, second = lab.pool.schedds
    first.submit(30, DESIRED_Sites="SiteA")
    first.submit(7, DESIRED_Sites="Elsewhere", Fallback="SiteB")
    second.submit(5, DESIRED_Sites="SiteB")
    service.configure(interval="10m")
    service.wait_until_plan_works()
    service.start()
    await_idle_jobs(factory, 30)
    service.run_cycle()
    await_records(service, 2)

    def effects(jobs):
        return [(each["effect"], each["count"]) for each in jobs]

    configure_group(service, entries='GLIDEIN_Site != "SiteA"')
    diff, text = preview(service, "--since", "1h")
    assert effects(diff["jobs"]) == [("lose_all_entries", 30)] and diff["jobs"][0]["owners"][0]["owner"]
    since = diff["since"]
    assert (since["records"], since["compared"], since["differing"]) == (2, 2, 2) and since["gaps"]
    assert [(each["effect"], each["most"]) for each in since["jobs"]] == [("lose_all_entries", 30)]
    assert text.startswith("30 waiting jobs would have no entry left") and "What the records cannot tell" in text

    # Each side reads an attribute that the other does not.
    configure_group(service, entries=None, match="entry.GLIDEIN_Site =?= job.Fallback")
    diff, text = preview(service, "--since", "1h")
    assert effects(diff["jobs"]) == [("lose_all_entries", 35), ("gain_entries", 7)] and not diff["caveats"]
    assert diff["since"]["compared"] == 0 and "for lack of job.Fallback" in text

    configure_group(service, match=None, jobs='DESIRED_Sites != "Elsewhere"')
    service.configure(pool={"schedds": ["all"], "exclude_schedds": f'Name == "{second.name}"'})
    diff, text = preview(service)
    assert effects(diff["jobs"]) == [("lose_all_entries", 5)] and second.name in diff["jobs"][0]["why"]

    first.kill()
    blind = service.command("plan", "--diff", "--json")
    assert blind.returncode == 1 and any(first.name in each for each in json.loads(blind.stdout)["caveats"])

    for options in ["--since", "1h"], ["--diff", "--since", "yesterday"], ["--diff", "--since", "0s"]:
        refused = service.command("plan", *options)
        assert refused.returncode == 2 and "--since" in refused.stderr


@pytest.mark.skipif(not IS_ROOT, reason="only root can be two users")
def test_a_preview_by_root_runs_the_services_commands_as_the_services_user(service, factory):
    users = service.folder / "users"
    usual = service.config["credentials"]
    service.configure(credentials=[{
        "type": "scitoken", "name": "vault",
        "command": ["/bin/sh", "-c", f"id -u >>{users}; cat {service.folder / PILOT_SCITOKEN}"]}])
    service.binary = shutil.copy(service.binary, service.folder)
    for path in service.folder, *service.folder.rglob("*"):
        hand_over(path)
    service.start(setpriv=[f"--reuid={ACCOUNT.pw_uid}", f"--regid={ACCOUNT.pw_gid}", "--clear-groups"])
    await_request(factory)

    service.configure(credentials=usual)
    service.environment["ASAN_OPTIONS"] = "detect_leaks=0"  # Nothing may trace a process that has changed its user.
    wait_for("a preview", lambda: service.command("plan", "--diff").returncode == 0)
    assert preview(service)[0]["ids"]
    assert len(ran_as := users.read_text().split()) > 1 and set(ran_as) == {str(ACCOUNT.pw_uid)}
