"""`explain` and `jobs` for a job's owner, against a real schedd and real collectors. The Factory submits nothing."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from watching import Monitor

from sandbox.account import ACCOUNT, IS_ROOT
from sandbox.waiting import wait_for


@pytest.fixture
def monitor(service, factory):
    factory.pause()
    monitor = Monitor()
    service.configure(policy="packing", interval="10m", monitor={"listen": monitor.address},
                      groups={"main": {"removal": None}})
    return monitor


@pytest.fixture
def public():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def start(service, monitor):
    service.wait_until_plan_works()
    service.start()
    monitor.wait_until_ready()


def items(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["jobs"]


def test_each_job_is_told_as_what_it_is(service, schedd, monitor):
    schedd.submit(6, "request_cpus = $INT(cores)\ncores = 1 + 999 * ($(Process) % 2)")
    schedd.submit(2, "hold = true")
    schedd.submit(50, "max_materialize = 2")
    wait_for("two jobs to materialise", lambda: len(schedd.jobs()) == 10)
    start(service, monitor)
    wait_for("the cycle to be recorded", lambda: "(record " in service.command("explain", "--job", "1.0").stdout)
    schedd.submit(1, DESIRED_Sites="Elsewhere")
    rows = {row["verdict"]: row["why"] for row in json.loads(service.command("jobs", "--json").stdout)["rows"]}

    for way in ([], ["--url", f"http://{monitor.address}/"]):
        def ask(*question):
            return items(service.command("explain", *question, *way, "--json"))

        def tally(*question):
            return [(job["count"], job["verdict"].split(":")[0]) for job in ask(*question)]

        (large,) = ask("--job", "1.3")
        assert (large["verdict_word"], large["why"], large["preview"]) == ("nowhere", rows["nowhere"], False)
        assert [(each["clause"], each["entries"]) for each in large["without"]] == [("RequestCpus = 1000", ["SiteA"])]
        assert tally("--job", "1") == [(3, "nowhere"), (3, "pilots_asked")]
        assert tally("--job", "2.1") == [(1, "held")]
        assert tally("--job", "3.49") == [(1, "unmaterialized")]
        assert tally("--job", "3") == [(2, "pilots_asked"), (48, "unmaterialized")]
        assert tally("--owner", ACCOUNT.pw_name) == [(3, "nowhere"), (5, "pilots_asked")]
        (new,) = ask("--job", "4.0")
        assert (new["verdict_word"], new["preview"], new["without"][0]["part"]) == ("nowhere", True, "match")
        missing = service.command("explain", "--job", "3.50", *way)
        assert missing.returncode == 1 and "none has a job 3.50" in missing.stderr
        odd = service.command("explain", "--owner", f'x&owner={ACCOUNT.pw_name}" #%41', *way)
        assert odd.returncode == 1 and f"no idle or running job of 'x&owner={ACCOUNT.pw_name}\" #%41'" in odd.stderr

    schedd.kill()
    for way in ([], ["--url", f"http://{monitor.address}"]):
        unseen = service.command("explain", "--job", "1.1", *way)
        assert unseen.returncode == 1 and unseen.stdout.startswith("Job 1.1: unknown: "), unseen.stderr


@pytest.mark.skipif(not IS_ROOT, reason="only root can be two users")
def test_an_owner_asks_with_no_access_to_secrets_or_state(service, schedd, monitor, public):
    schedd.submit(2)
    start(service, monitor)
    binary = shutil.copy(service.binary, public)
    readable, secret = service.config_file, shutil.copy(service.config_file, public)
    os.chmod(service.folder, 0o755)
    os.chmod(readable, 0o644)
    os.chmod(secret, 0o600)

    def as_nobody(*command, url=""):
        return service.execute(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env",
                                f"GLIDEPATH_URL={url}", binary, *command])

    url = f"http://{monitor.address}"
    ways = [(["--url", url], ""), ([], url), (["--config", readable], "")]
    for flags, variable in ways:
        told = as_nobody("explain", "--job", "1.1", *flags, url=variable)
        assert told.stdout.startswith("Job 1.1 on s1@lab: pilots_asked: "), told.stderr
        assert "2 pilots_asked" in as_nobody("jobs", "--owner", ACCOUNT.pw_name, *flags, url=variable).stdout
    assert "group main asks SiteA" in as_nobody("explain", "--entry", "SiteA", url=url).stdout
    refused = as_nobody("explain", "--job", "1.1", "--config", secret)
    assert refused.returncode == 1 and "--url" in refused.stderr

    service.stop()
    for flags, variable in ways:
        for command in (["explain", "--job", "1.1"], ["jobs"]):
            down = as_nobody(*command, *flags, url=variable)
            assert down.returncode == 1 and "cannot fetch" in down.stderr


def test_a_record_does_not_give_a_job_the_ad_of_another(service, schedd, monitor):
    """With no negotiator there is no autocluster, so jobs that differ only in Requirements share a shape."""
    schedd.submit(1, 'requirements = TARGET.GLIDEIN_Site == "Elsewhere"')
    schedd.submit(3)
    start(service, monitor)
    wait_for("the cycle to be recorded", lambda: service.command("replay", "1").returncode == 0)
    verdicts = [items(service.command("explain", "--job", job, "--record", "1", "--json"))[0]["verdict_word"]
                for job in ("1.0", "2.0")]
    assert verdicts == ["nowhere", "pilots_asked"]
