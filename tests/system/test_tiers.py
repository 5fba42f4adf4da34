"""Each key of a tier, through `plan` on real daemons. test_ledger.py has a budget through kills and a lost ledger."""

import json
import os
import time
from datetime import UTC, datetime, timedelta

import pytest
from arranging import change_entry, wrap_tool

from sandbox.service import Status
from sandbox.waiting import wait_for

CLOUD = 'GLIDEIN_Site == "Cloud"'
BY_RANGES_OF_AGE = "(EnteredCurrentStatus)) >"


def plan(service, **tiers):
    """The first plan that every source answers, with these tiers in this order."""
    service.config["tiers"] = tiers
    service.configure(policy="packing")
    done = wait_for("a plan", lambda: (done := service.command("plan", "--json")).returncode == 0 and done)
    return Status(done.stdout)


def asked(status, by):
    """The new pilots of all requests, by `site`, `group` or `factory`."""
    pilots = {}
    for group in status.json["groups"]:
        for row in group["entries"]:
            site, _, factory = row["entry"].split("@")
            if row["request"]["idle"]:
                key = {"site": site, "group": group["name"], "factory": factory}[by]
                pilots[key] = pilots.get(key, 0) + row["request"]["max"]
    return pilots


def day(days_from_now):
    return (datetime.now(UTC) + timedelta(days_from_now)).date().isoformat()


@pytest.mark.lab(factories=2, sites=["Pledged", "Spare", "Cloud"])
def test_tiers_are_used_in_order_and_capped_over_groups_and_factories(lab, service, schedd):
    for factory in lab.factories:
        change_entry(factory, factory.entries[2], GLIDEIN_CPUS="4")
    main = service.config["groups"]["main"]
    service.configure(groups={"other": dict(main)})
    schedd.submit(50)
    pledged = {"entries": 'GLIDEIN_Site == "Pledged"', "max_cores": 10}
    spare = {"entries": 'GLIDEIN_Site == "Spare"', "max_cores": 8}

    # Both groups take every job, and each job is asked for once.
    assert asked(plan(service, pledged=pledged, spare=spare, cloud={"entries": CLOUD}), "site") == {
        "Pledged": 10, "Spare": 8, "Cloud": 8}
    assert asked(plan(service, pledged=pledged, cloud={"entries": CLOUD}, spare=spare), "site") == {
        "Pledged": 10, "Cloud": 10}

    # To a group that a tier does not cover, its entries are in the next that selects them.
    nobody = {"entries": "true", "max_cores": 0}
    status = plan(service, mine={"entries": CLOUD, "groups": ["other"], "max_cores": 23}, rest=nobody)
    assert (asked(status, "group"), asked(status, "site")) == ({"other": 5}, {"Cloud": 5})

    service.configure(groups={"main": {"jobs": "ProcId < 25"}, "other": {"jobs": "ProcId >= 25"}})
    status = plan(service, cloud={"entries": CLOUD, "max_cores": 27}, rest=nobody)
    assert asked(status, "group") == {"main": 3, "other": 3}
    assert set(asked(status, "factory")) == {"standin1", "standin2"}


def test_after_counts_each_jobs_wait_in_a_short_queue_and_in_a_grouped_one(lab, service, schedd):
    def submit(count, minutes):
        schedd.submit(count, Minutes=minutes)
        schedd.run("condor_qedit", "-constraint", f"Minutes == {minutes}", "EnteredCurrentStatus",
                   str(int(time.time()) - 60 * minutes))

    def pilots_after(after):
        return asked(plan(service, late={"entries": "true", "after": after}), "site").get("SiteA", 0)

    # Each `after` lies within one of the fixed ranges of age, and has jobs on both sides in that range.
    for count, minutes in (1, 300), (2, 90), (4, 45), (8, 15):
        submit(count, minutes)
    calls = service.folder / "calls"
    wrap_tool(service, "condor_q", f'echo "$*" >>{calls}; condor_q "$@"').inject()
    assert [pilots_after(after) for after in ("40m", "1d")] == [7, 0]
    assert BY_RANGES_OF_AGE not in calls.read_text()

    schedd.submit(2000)
    wait_for("the schedd to count its jobs", lambda: lab.pool.collector.query("Scheduler", "TotalIdleJobs == 2015"))
    assert [pilots_after(after) for after in ("40m", "3h")] == [7, 1]
    assert BY_RANGES_OF_AGE in calls.read_text()


def test_a_budget_pays_for_whole_pilots_at_their_price_and_only_in_its_period(service, factory, schedd):
    change_entry(factory, factory.entry, GLIDEIN_CPUS="4", GLIDEIN_Max_Walltime=36000, Rate="2.0")
    schedd.submit(400)

    def under(price=None, **budget):
        tier = {"entries": "true", "budget": {"amount": 450, **budget}, **({"price": price} if price else {})}
        status = plan(service, cloud=tier)
        return asked(status, "site").get("SiteA", 0), status.json["tiers"][0]["budget"]

    def pilots_and_state(**budget):
        pilots, standing = under(**budget)
        return pilots, standing["state"]

    # A pilot commits its ten hours, and the 38 minutes for which a request can act: 42.5 core-hours.
    assert pilots_and_state(**{"from": day(-1), "until": day(1)}) == (10, "open")
    assert under("entry.Rate * entry.GLIDEIN_CPUS")[0] == 5
    assert under("entry.Misspelt")[0] == 0
    assert pilots_and_state(amount=42) == (0, "exhausted")
    assert pilots_and_state(**{"from": day(2)}) == (0, "not_begun")
    assert pilots_and_state(until=day(-1)) == (0, "ended")

    pilots, standing = under(renews="monthly")
    begin, end = (datetime.fromisoformat(standing[key]) for key in ("from", "until"))
    assert (pilots, begin.day, end.day) == (10, 1, 1) and 28 <= (end - begin).days <= 31

    bill = service.folder / "bill"
    assert pilots_and_state(spent_file="bill") == (0, "spent_file_unreadable")
    bill.write_text(json.dumps({"spent": 300}))
    two_hours_ago = time.time() - 7200
    os.utime(bill, (two_hours_ago, two_hours_ago))
    pilots, standing = under(spent_file="bill")
    assert (pilots, standing["spent"]) == (3, 300)
    pilots, standing = under(spent_file="bill", spent_file_max_age="1h")
    assert (pilots, standing["state"], standing["left"]) == (0, "spent_file_stale", None) and standing["remedy"]

    # The service does not start on bad values, and names each. The lab's own policy is `classic`.
    service.config["tiers"] = {"cloud": {
        "entries": CLOUD, "groups": ["main", "mian"], "after": 60, "max_cores": -1, "price": "job.RequestCpus",
        "budget": {"amount": "5k", "from": "2030-02-30", "renews": "weekly", "spent_file_max_age": "1h"}}}
    service.configure(policy="classic")
    refused = service.command("run")
    assert refused.returncode == 2
    for words in ("cloud: tiers need `policy: packing`", "groups[1]: there is no group 'mian'",
                  "after: '60' is not a duration", "max_cores: '-1' is not a whole number",
                  "price: reads only the entry", "amount: '5k' is not a number", "from: '2030-02-30' is not a day",
                  "renews: unknown value 'weekly'", "spent_file_max_age: needs a spent_file"):
        assert words in refused.stderr
