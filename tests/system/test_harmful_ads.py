"""Ads that would crash, stall or bloat us or one of HTCondor's tools. Each costs only itself."""

import re
import resource
from pathlib import Path

import pytest
from arranging import add_slots, configure_group, wrap_tool
from observing import await_idle_jobs, await_removal, await_request, await_revocation, republished

from sandbox.ads import Expression
from sandbox.standin.factory import FACTORY_USER, OTHER_USER
from sandbox.waiting import wait_for

ENDLESS = {"A": Expression("{member(1, A)}")}
ENDLESS_AD = "[a = {member(1, a)}; b = member(1, a)].b"
SLOW_AD = f"[a0 = 1; {'; '.join(f'a{n + 1} = a{n} + a{n}' for n in range(50))}].a50"
SLOW_EVAL = f'eval("{SLOW_AD}")'
LONG_SUM = "+".join(["1"] * 30000)
MEGABYTE = {"B0": "x" * 1024, **{f"B{n + 1}": Expression(f"strcat(B{n}, B{n})") for n in range(10)}}


@pytest.fixture
def deaths(service):
    """The file in which each call of a tool that failed leaves a line."""
    file = service.folder / "deaths"
    file.touch()
    for tool in ("condor_q", "condor_status"):
        wrap_tool(service, tool, f'{tool} "$@" && exit\ncode=$?; echo {tool} >>{file}\n'
                                 '((code > 128)) && kill -KILL $$; exit $code').inject()
    return file


def megabytes(service, kind):
    return int(re.search(rf"{kind}:\s*(\d+) kB", Path(f"/proc/{service.pid}/status").read_text())[1]) >> 10


def shorten_stalls(service, value):
    if value == SLOW_EVAL:
        service.configure(safety={"query_timeout": "8s"})


def await_skipped(service, name):
    def is_named(status):
        # With the default times, a source is read once in a cycle. Here a read that stalls spans several.
        assert all(source["failures_in_a_row"] < 5 for source in status.failing), "it must be found within five reads"
        return any(name in line for line in status.warnings)

    status = service.wait_for(f"{name} to be named", is_named)
    assert "check the address, the network" not in service.log()
    return status


def assert_no_further_search(service, factory, deaths):
    await_request(factory, "a request for pilots", lambda request: request["ReqIdleGlideins"] > 0)
    before, logged = deaths.read_text(), len(service.log())
    for request in republished(factory, 4):
        assert request["ReqIdleGlideins"] > 0
    assert deaths.read_text() == before and "is failing" not in service.log()[logged:]
    assert service.status().failing == []
    await_revocation(factory)


@pytest.mark.parametrize("value", [Expression(ENDLESS_AD), Expression(SLOW_EVAL), Expression(LONG_SUM), "x" * 10**7],
                         ids=["crash", "stall", "long_sum", "ten_megabytes"])
def test_job_that_the_tool_cannot_read(service, factory, schedd, deaths, value):
    schedd.submit(5)
    schedd.submit(1, DESIRED_Sites=value)
    schedd.submit(4, DESIRED_Sites=Expression('eval("\\"SiteA\\"")'))  # looks as bad, and is not
    shorten_stalls(service, value)
    service.start()
    assert "DESIRED_Sites" in str(await_skipped(service, "job 2.0").warnings)
    await_idle_jobs(factory, 9)
    assert_no_further_search(service, factory, deaths)

    schedd.run("condor_qedit", "2.0", "DESIRED_Sites", '"SiteA"')
    await_idle_jobs(factory, 10)
    await_removal(factory)


def test_submit_of_a_gigabyte_beside_a_long_queue(lab, service, factory, schedd, deaths):
    schedd.submit(2000)
    schedd.submit(1200, "My.DESIRED_Sites = strcat(B10, ProcId)", **MEGABYTE)
    schedd.submit(1, "hold = true", Id=Expression("member(1, A)"), **ENDLESS)
    service.start()
    await_skipped(service, "and likewise 1199 more")
    assert "job 2." in str(service.status().warnings)
    await_idle_jobs(factory, 2000)
    assert_no_further_search(service, factory, deaths)
    assert megabytes(service, "VmHWM") < 800  # with room for the sanitizers


@pytest.mark.parametrize("room", [30, 130], ids=["to_receive", "to_parse"])
def test_reply_that_there_is_no_memory_for(service, factory, schedd, room):
    if b"__asan_init" in Path(service.binary).read_bytes():
        pytest.skip("ASan ends a program whose allocation fails; `./dev test versions` runs this")
    service.start()
    await_removal(factory)
    before = resource.prlimit(service.pid, resource.RLIMIT_DATA)
    resource.prlimit(service.pid, resource.RLIMIT_DATA, ((megabytes(service, "VmData") + room) << 20, before[1]))
    schedd.submit(1700, "My.DESIRED_Sites = strcat(B5, ProcId)", **MEGABYTE)
    service.wait_for("the schedd to fail", lambda status: status.failure("schedd"))
    await_revocation(factory)

    schedd.run("condor_rm", "-all")
    await_removal(factory)


def test_lists_that_we_would_have_to_evaluate(service, factory, schedd):
    configure_group(service, match="member(entry.GLIDEIN_Site, job.DESIRED_Sites)")
    schedd.submit(3, DESIRED_Sites=Expression('{"SiteA"}'))
    for item in (ENDLESS_AD, SLOW_EVAL):
        schedd.submit(1, DESIRED_Sites=Expression(f"{{{item}}}"))
    service.start()
    await_skipped(service, "DESIRED_Sites")
    assert await_idle_jobs(factory, 3)["ReqIdleGlideins"] > 0
    await_revocation(factory)


@pytest.mark.parametrize("attribute, value, count", [
    ("Memory", "member(1, A)", 400),  # too many to name in a constraint
    ("PartitionableSlot", "member(1, A)", 2),  # which the tool evaluates unasked
    ("Cpus", SLOW_EVAL, 1),
], ids=["crash", "hidden_crash", "stall"])
def test_slot_that_the_tool_cannot_read(lab, service, factory, schedd, deaths, attribute, value, count):
    schedd.submit(30)
    shorten_stalls(service, value)
    service.start()
    add_slots(lab, factory.entry, count, prefix='odd"\\' + "d" * 30, **ENDLESS, **{attribute: Expression(value)})
    add_slots(lab, factory.entry, 2)
    await_skipped(service, "slot1@odd")
    service.wait_for("the two sound slots", lambda status: status.entry().get("slots") == 2)
    assert_no_further_search(service, factory, deaths)
    lab.pool.remove_slots('regexp("odd", Name)')
    await_removal(factory)


def test_ads_of_another_customer_and_of_the_factory_itself(service, factory, schedd):
    harm = [Expression(text) for text in ("member(1, A)", SLOW_AD, LONG_SUM)]
    entry = {**factory.entry_ad(factory.entry), **ENDLESS}
    ours = {"FrontendName": "myvo", "ReqClientName": "myvo.main", "GlidepathSentAs": factory.frontend_identity}
    schedd.submit(3)
    with factory.lock:  # The stand-in Factory would not survive these ads.
        factory.collector.advertise("UPDATE_AD_GENERIC", [{**entry, "B": harm[0], "C": harm[1]}], user=FACTORY_USER)
        factory.collector.advertise("UPDATE_MASTER_AD", [
            {"MyType": "Other", "Name": f"{kind}{n}{name}", "GlideinMyType": kind, **ours, **ENDLESS, name: value}
            for kind in ("glidefactory", "glidefactoryclient", "glideclient") for n, value in enumerate(harm[:2])
            for name in ("B", "GlideinMyType", "ReqGlidein", "GlidepathPublication", *ours)
        ] + [{**entry, "Name": "Long@v1@standin1", "B": harm[2]}], user=OTHER_USER)
        service.start()
        await_idle_jobs(factory, 3)
        await_removal(factory)
        wait_for("the sender to be named", lambda: f"{OTHER_USER}@standin1" in service.log())
        service.stop()
        assert factory.requests() == []
        factory.collector.invalidate("INVALIDATE_MASTER_ADS", "Other")
