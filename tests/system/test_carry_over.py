"""What one instance's heartbeats bring the other, through a real collector."""

import pytest
from arranging import change_entry

from sandbox.instances import open_instances


@pytest.mark.lab(sites=["SiteA", "SiteB"])
def test_downtimes_and_a_budget_reach_an_instance_that_is_installed_later(lab, service, factory, schedd):
    cloud = {"entries": 'GLIDEIN_Site == "SiteB"', "max_cores": 2, "price": 1,
             "budget": {"amount": 5000, "from": "2020-01-01", "until": "2099-12-31"}}
    service.configure(policy="packing", tiers={"cloud": cloud})
    change_entry(factory, factory.entries[1], GLIDEIN_CPUS="1")
    schedd.submit(12)

    def has_spent(least):
        def condition(status):
            budgets = [tier["budget"] for tier in status.json["tiers"]]
            return any(each["state"] == "open" and least <= each["spent"] < least + 1 for each in budgets)
        return condition

    with open_instances(lab, takeover_after=6) as (a, b):
        a.start()
        assert "b gets this" in a.command("down", "--entry", "SiteA", "--reason", "flooded").stdout
        assert a.command("budget", "cloud", "--spent", "1000").returncode == 0
        a.wait_for("the lead", lambda status: status.json["role"] == "leader")

        b.start()
        b.wait_for("the leader's figure", has_spent(1000))
        assert "set on instance a" in (shown := b.command("status").stdout) and "flooded" not in shown
        assert b.command("budget", "cloud", "--spent", "70").returncode == 0
        a.wait_for("the follower's later figure", has_spent(70))

        a.kill()
        status = b.wait_for("its own requests", lambda now: now.json["role"] == "leader" and has_spent(70)(now)
                            and now.entry("SiteB")["sent"]["idle"] == 2)
        assert status.entry("SiteA")["sent"]["idle"] == 0
