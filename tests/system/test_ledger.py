"""A budget through a kill, a lost ledger and `glidepath budget`."""

import json

import pytest
from arranging import change_entry
from observing import await_request, republished

from sandbox.standin.entry import Trouble
from sandbox.waiting import wait_for


def await_asking_up_to(factory, pilots):
    await_request(factory, f"a request for {pilots} pilots",
                  lambda request: request["ReqIdleGlideins"] > 0 and request["ReqMaxGlideins"] == pilots)


@pytest.mark.threads
def test_a_lost_ledger_stops_the_asking_until_an_operator_says_what_was_spent(service, factory, schedd):
    ledger_file, spent_file = service.state_file.with_name("ledger.json"), service.folder / "spent"
    spent_file.write_text("10\r\n")
    factory.entry.trouble = Trouble.UNREACHABLE
    change_entry(factory, factory.entry, GLIDEIN_CPUS="1", GLIDEIN_Max_Walltime=36000)
    # A pilot commits its ten hours, and the 38 minutes for which a request can act.
    service.configure(policy="packing",
                      tiers={"cloud": {"entries": "true", "budget": {"amount": 45, "spent_file": "spent"}}})
    schedd.submit(20, DESIRED_Sites="SiteA")
    service.start()
    await_asking_up_to(factory, 3)
    wait_for("the Factory to submit them", lambda: len(factory.entry.idle) == 3)
    wait_for("a cycle to replay alike", lambda: service.command("replay", "1").returncode == 0)

    service.kill()
    [line] = json.loads(ledger_file.read_text())["lines"]
    assert line["reserved"] >= 3 * 36000
    ledger_file.unlink()
    service.start()
    await_request(factory, "the asking to stop", lambda request: request["ReqIdleGlideins"] == 0)
    service.configure(tiers={"cloud": {"budget": {"amount": 100}}})
    service.stop()
    service.start()
    assert all(request["ReqIdleGlideins"] == 0 for request in republished(factory, 1))
    list(service.watch())
    assert len(factory.entry.idle) == 3

    refused = service.command("budget", "cloud", "--spent", "1,000")
    assert refused.returncode == 2 and "no unit or separator" in refused.stderr
    assert "has spent 50 of 100" in service.command("budget", "cloud", "--spent", "50").stdout
    await_asking_up_to(factory, 4)

    service.stop()
    assert "no service is running" in service.command("budget", "cloud", "--spent", "40").stdout
    service.start()
    await_asking_up_to(factory, 5)
