"""R9: a reply must agree with its own trailer, and a sudden collapse is not believed at once."""

import time

import pytest
from arranging import BUSY, add_slots, wrap_tool
from observing import (assert_fault_suspends_removal, assert_keeps_removing, assert_removal_waits, await_idle_jobs,
                       await_removal, await_revocation, await_steady_removal)

from sandbox.waiting import wait_for

SETTLE = 6
INFLATE_TOTALS = r'condor_q "$@" | sed -E "s/\bJobs = [0-9]+/Jobs = 500/"'


def assert_collapse_suspends_removal(service, factory, collapse):
    await_removal(factory)
    began = time.time()
    collapse()
    service.wait_for("R9 to hold removal back", lambda status: "R9" in status.rules())
    await_revocation(factory)
    assert_removal_waits(factory, until=began + SETTLE)
    assert "R9" in service.log()


@pytest.mark.lab(schedds=2)
def test_reply_with_fewer_rows_than_its_trailer_counts(lab, service, schedd):
    schedd.submit(5, DESIRED_Sites="SiteA,Marked")
    fault = wrap_tool(service, "condor_q", 'condor_q "$@" | sed -z "s/~[^~]*Marked[^~]*~/~/"')  # ~ ends a row
    service.start()
    status = assert_fault_suspends_removal(lab, fault, "schedd", "malformed_reply", schedd.name)
    assert "4 jobs" in status.source(schedd.name)["failure"]["detail"]


@pytest.mark.lab(schedds=2)
def test_totals_that_disagree_twice_running(lab, service):
    fault = wrap_tool(service, "condor_q", INFLATE_TOTALS)
    service.start()
    status = assert_fault_suspends_removal(lab, fault, "schedd", "malformed_reply")
    assert "500" in status.failing[0]["failure"]["detail"]


def test_totals_that_disagree_once_are_asked_for_again(service, factory):
    lied = service.folder / "lied"
    wrap_tool(service, "condor_q", f'[[ $* == *-totals* ]] && ! rm {lied} 2>/dev/null || exec condor_q "$@"\n'
                                   f"touch {lied} {lied}.ever\n{INFLATE_TOTALS}").inject()
    service.start()
    await_steady_removal(service, factory)
    assert_keeps_removing(factory)
    assert lied.with_suffix(".ever").exists()


def test_burst_between_the_two_counts_is_no_disagreement(service, factory, schedd):
    asked, done = service.folder / "asked", service.folder / "done"
    hold_totals = wrap_tool(service, "condor_q", f"""
        if [[ $* == *-totals* ]]; then touch {asked}; until rm {done} 2>/dev/null; do sleep 0.05; done; fi
        exec condor_q "$@\"""")
    service.start()
    await_removal(factory)
    logged = len(service.log())
    hold_totals.inject()
    for _ in range(3):
        wait_for("the second count", asked.exists)
        asked.unlink()
        schedd.submit(600)
        done.touch()
    hold_totals.repair()
    await_idle_jobs(factory, 1800)
    assert "is failing" not in service.log()[logged:]


def test_collapse_of_slots(lab, service, factory):
    service.configure(safety={"settle": f"{SETTLE}s"})
    service.start()
    add_slots(lab, factory.entry, 150, **BUSY)
    service.wait_for("the slots to be seen", lambda status: status.entry().get("slots") == 150)
    assert_collapse_suspends_removal(service, factory, lab.pool.remove_slots)


def test_collapse_of_jobs(service, factory, schedd):
    service.configure(safety={"settle": f"{SETTLE}s"})
    schedd.submit(150)
    service.start()
    assert_collapse_suspends_removal(service, factory, schedd.remove_jobs)


def test_fall_by_under_half_or_under_a_hundred_is_no_collapse(service, factory, schedd):
    schedd.submit(270)
    service.configure(safety={"settle": "3s"})
    service.start()
    await_steady_removal(service, factory)
    for left in (150, 60):
        schedd.remove_jobs(f"ProcId >= {left}")
        await_idle_jobs(factory, left)
        assert_keeps_removing(factory)
    assert "R9" not in service.log()  # which tells of a pause that was over before we looked
