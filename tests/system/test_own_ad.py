"""A collector lets its own ad expire like any other. That is no failure, and it hides no restart."""

import time

from observing import assert_keeps_removing, assert_removal_waits, await_failure, await_idle_jobs, await_steady_removal

from sandbox.waiting import wait_for

SHORT_LIVED = {"CLASSAD_LIFETIME": "4"}


def await_expiry(collector):
    wait_for("the collector's own ad", lambda: collector.query("Collector"))
    wait_for("it to expire", lambda: not collector.query("Collector"))


def test_collectors_whose_own_ads_have_expired_are_healthy_until_one_restarts(lab, service, factory, schedd):
    warmup = 16
    lab.pool.collector.restart(**SHORT_LIVED)
    factory.collector.invalidate("INVALIDATE_COLLECTOR_ADS", "Collector")
    await_expiry(lab.pool.collector)
    schedd.submit(3)
    service.configure(safety={"collector_warmup": f"{warmup}s"})
    wait_for("the schedd's third report, which shows that the collector has not just started",
             lambda: lab.pool.collector.query("Scheduler", "UpdatesTotal > 2"))
    planned = service.command("plan")
    assert planned.returncode == 0, planned.stdout
    service.start()
    await_steady_removal(service, factory)
    assert_keeps_removing(factory)
    assert not factory.collector.query("Collector") and "is failing" not in service.log()

    restarted = time.time()
    lab.pool.collector.restart()
    await_failure(service, "pool", "young_collector")
    schedd.submit(20)
    assert await_idle_jobs(factory, 23)["ReqIdleGlideins"] > 0, "a young collector stops no growth"
    assert_removal_waits(factory, until=restarted + warmup - 1)
    assert not lab.pool.collector.query("Collector")
    service.stop()
    assert factory.requests() == []
