"""Where pilots are asked for, once jobs' Requirements and pilots' START are evaluated.

The schedd and the collectors are real. The slots have no startd behind them, and the Factory submits nothing. Cycles
begin only on demand, so each test knows which one was the first to see a change.
"""

import json
import time

import pytest
from arranging import wrap_tool
from harming import ACCOMPLICES, ENDLESS_AD, LONG_SUM, SLOW_AD, SLOW_EVAL

from sandbox.ads import Expression
from sandbox.standin.entry import Entry
from sandbox.standin.factory import FACTORY_USER
from sandbox.waiting import wait_for

NEEDS_CVMFS = "requirements = TARGET.HAS_CVMFS =?= true"
ONLY_PHYSICS = Expression('TARGET.Project =?= "physics"')
FREE = {"Cpus": 1, "Memory": 4096}

# None of these is true. So a pilot is asked for only if the answer is unknown, and not if it is no.
HARMS = {
    "Doubling": "A50 < 0",
    "DoublingAd": f"{SLOW_AD} < 0",
    "DoublingEval": f"{SLOW_EVAL} < 0",
    "DoublingString": "size(" + "string({" * 50 + '"x"' + "})" * 50 + ") < 0",
    "Endless": "member(1, A)",
    "EndlessAd": ENDLESS_AD,
    "Backtracking": f'regexp("^(a+)+$", "{"a" * 100}!")',
    "Nested": "!(" * 400 + "false" + ")" * 400,
    "LongSum": f"{LONG_SUM} < 0",
}


@pytest.fixture(autouse=True)
def cycles_on_demand(service, factory):
    factory.pause()
    service.configure(policy="packing", interval="10m", groups={"main": {"removal": None}})


def offer(factory, *sites):
    """Adds entries beside the lab's SiteA."""
    factory.collector.advertise("UPDATE_AD_GENERIC", [factory.entry_ad(Entry(site)) for site in sites],
                                user=FACTORY_USER)
    wait_for("the entries to be listed", lambda: len(factory.collector.query("glidefactory")) == 1 + len(sites))


def pilots(lab, site, count=3, prefix="pilot", **attributes):
    """Partitionable slots of one core, full unless the attributes say otherwise. Three make an entry's no firm."""
    glidein, factory = lab.factory.name.split("@")
    return [{
        "Name": f"slot1@{prefix}{n}@{site}", "State": "Unclaimed", "Activity": "Idle", "SlotType": "Partitionable",
        "PartitionableSlot": True, "Cpus": 0, "Memory": 0, "Disk": 10**6, "TotalSlots": 1, "TotalSlotCpus": 1,
        "TotalSlotMemory": 4096, "TotalSlotDisk": 10**6, "Arch": "X86_64", "OpSys": "LINUX", "HasFileTransfer": True,
        "DaemonStartTime": int(time.time()), "StartdIpAddr": "<127.0.0.1:0>", "GLIDECLIENT_Name": "myvo.main",
        "GLIDEIN_Name": glidein, "GLIDEIN_Factory": factory, "GLIDEIN_Entry_Name": site, "GLIDEIN_Site": site,
        "Requirements": Expression("START"), "START": True, **attributes,
    } for n in range(count)]


def list_slots(lab, slots):
    """The collector takes an update in its own time, and no later cycle would make up for an early one."""
    lab.pool.advertise_slots(slots)
    wait_for("the collector to list the slots", lambda: len(lab.pool.slots()) == len(slots))


def first_cycle(service):
    service.start()
    return service.wait_for("the first cycle", lambda status: status.cycle > 0)


def learn_the_pilots(service):
    """The second cycle is the first to fetch the job attributes that the pilots' START reads."""
    first_cycle(service)
    return service.run_cycle()


def let_pilots_leave(lab):
    lab.pool.remove_slots('GLIDECLIENT_Name == "myvo.main"')
    lab.service.run_cycles_until("the pilots to have left", lambda status: all(
        row["slots"] == 0 for row in status.group()["entries"]))


def await_autoclusters(schedd):
    wait_for("the jobs to be in an autocluster",
             lambda: "undefined" not in schedd.run("condor_q", "-af", "AutoClusterId"))


def asked(status):
    """The sites at which pilots are to be queued."""
    assert status.failing == []
    return {row["entry"].split("@")[0] for row in status.group()["entries"] if row["request"]["idle"] > 0}


def explain(service, *question):
    """It explains the newest record, which may not be the last cycle's yet."""
    def of_the_last_cycle():
        told = json.loads(service.command("explain", *question, "--json").stdout)
        return told if told.get("record") == service.status().cycle else None

    return wait_for("the last cycle to be recorded", of_the_last_cycle)


def placed_in_free_slots(service, site):
    (told,) = explain(service, "--entry", site)["explanations"]
    return next(int(step["result"]) for step in told["steps"] if step["subject"] == "placed in free slots")


def test_harmful_requirements_cost_only_their_job(lab, service, factory, schedd, no_daemon_is_harmed, deaths):
    """Each harmful job may use only the site of its own name, where a slot is free."""
    offer(factory, "SiteB", "ReadByStart", *HARMS)
    list_slots(lab, [*pilots(lab, "SiteA"), *pilots(lab, "SiteB", HAS_CVMFS=True),
                     *pilots(lab, "ReadByStart", **FREE, START=Expression("TARGET.Weight < 0")),
                     *(slot for site in HARMS for slot in pilots(lab, site, **FREE))])
    schedd.submit(5, NEEDS_CVMFS, DESIRED_Sites="SiteA,SiteB")
    edits = {"ReadByStart": ("Weight", "A50"), **{site: ("Requirements", harm) for site, harm in HARMS.items()}}
    for cluster, (site, edit) in enumerate(edits.items(), 2):  # condor_submit would not survive them
        schedd.submit(1, DESIRED_Sites=site, **ACCOMPLICES)
        schedd.run("condor_qedit", f"{cluster}.0", *edit)

    assert asked(learn_the_pilots(service)) == {"SiteB", *edits}
    schedd.remove_jobs("ClusterId == 1")
    schedd.submit(5, "requirements = TARGET.HAS_CVMFS =!= true", DESIRED_Sites="SiteA,SiteB")
    assert asked(service.run_cycle()) == {"SiteA", *edits}
    assert deaths.read_text() == ""


def test_harmful_start_costs_only_its_slot(lab, service, factory, schedd, no_daemon_is_harmed, deaths):
    """Each harm has a site to itself. At Mixed all of them stand beside two sound slots."""
    def harmful(site, name, count):
        return pilots(lab, site, count, name, **FREE, **ACCOMPLICES, START=Expression(HARMS[name]))

    offer(factory, "SiteB", "Mixed", *HARMS)
    list_slots(lab, [*pilots(lab, "SiteA", START=ONLY_PHYSICS), *pilots(lab, "SiteB"),
                     *pilots(lab, "Mixed", 2, **FREE),
                     *(slot for name in HARMS for slot in harmful(name, name, 3) + harmful("Mixed", name, 1))])
    schedd.submit(5, DESIRED_Sites="SiteA,SiteB")
    schedd.submit(5, DESIRED_Sites="Mixed")
    for site in HARMS:
        schedd.submit(1, DESIRED_Sites=site)

    assert asked(learn_the_pilots(service)) == {"SiteB", "Mixed", *HARMS}
    assert placed_in_free_slots(service, "Mixed") == 2
    assert deaths.read_text() == ""


def test_templates_survive_a_restart_and_are_replayed(lab, service, factory, schedd):
    offer(factory, "SiteB", "SiteC")
    list_slots(lab, [*pilots(lab, "SiteA"), *pilots(lab, "SiteB", HAS_CVMFS=True),
                     *pilots(lab, "SiteC", HAS_CVMFS=True, START=ONLY_PHYSICS)])
    learn_the_pilots(service)
    let_pilots_leave(lab)
    service.stop()

    schedd.submit(6, NEEDS_CVMFS, Project="biology")
    status = first_cycle(service)
    assert asked(status) == {"SiteB"}
    assert status.entry("SiteB")["request"]["idle"] == 6
    service.stop()

    service.state_file.unlink()  # The record alone must hold the templates.
    last = max(each["record"] for each in json.loads(service.command("replay", "--json").stdout)["records"])
    replayed = json.loads(service.command("replay", str(last), "--json").stdout)
    assert replayed["same"], replayed["differences"]
    assert {each["entry"].split("@")[0]: each["idle"] for each in replayed["requests"] if each["idle"]} == {"SiteB": 6}
    assert asked(first_cycle(service)) == {"SiteA", "SiteB", "SiteC"}, "with no templates, each site is tried"


def test_edited_jobs_are_judged_anew_in_the_next_cycle(lab, service, factory, schedd):
    offer(factory, "SiteB")
    list_slots(lab, [*pilots(lab, "SiteA", Release=8), *pilots(lab, "SiteB", Release=9)])
    schedd.submit(4, "requirements = TARGET.Release == Wanted", Wanted=8)
    lab.pool.start_negotiator()  # Without one, the schedd puts no job in an autocluster.
    fetched = service.folder / "fetched"
    wrap_tool(service, "condor_q", f'[[ $* == *"string(self)"* ]] && touch {fetched}\nexec condor_q "$@"').inject()

    def cycle_uses_the_cache():
        fetched.unlink(missing_ok=True)
        service.run_cycle()
        return not fetched.exists()

    def after_edit(attribute, value):
        wait_for("a cycle that fetches no job's ad", cycle_uses_the_cache)
        schedd.run("condor_qedit", "1", attribute, value)
        await_autoclusters(schedd)
        return service.run_cycle()

    await_autoclusters(schedd)
    assert asked(first_cycle(service)) == {"SiteA"} and fetched.exists()
    assert asked(after_edit("Wanted", "9")) == {"SiteB"}
    assert asked(after_edit("Requirements", "TARGET.Release < Wanted && TARGET.Memory >= RequestMemory")) == {"SiteA"}
    status = after_edit("Requirements", "false")
    assert asked(status) == set()
    assert any("jobs like 1.0" in warning and "accept each other" in warning for warning in status.warnings)


@pytest.mark.parametrize("is_first_read", [True, False])
def test_new_jobs_get_their_autocluster_between_two_queries(lab, service, factory, schedd, is_first_read):
    """A submission wakes the negotiator, so this is likely for any new job."""
    offer(factory, "SiteB", "SiteC")
    list_slots(lab, [*pilots(lab, "SiteA"), *pilots(lab, "SiteB", HAS_CVMFS=True), *pilots(lab, "SiteC", Release=9)])
    reached, go_on = service.folder / "reached", service.folder / "go_on"
    pause = wrap_tool(service, "condor_q", f"""
        [[ $* == *"string(self)"* ]] && touch {reached} && until [ -e {go_on} ]; do sleep 0.05; done
        exec condor_q "$@" """)
    schedd.submit(1, "requirements = false", RequestMemory=1)
    cycle = learn_the_pilots(service).cycle
    schedd.submit(3, NEEDS_CVMFS)
    schedd.submit(2, "requirements = TARGET.Release =?= 9")
    pause.inject()
    if is_first_read:
        service.stop()
        service.start()
    else:
        service.reload()
    wait_for("the query for the jobs' ads", reached.exists)
    lab.pool.start_negotiator()
    await_autoclusters(schedd)
    go_on.touch()

    status = service.wait_for("the cycle", lambda status: status.cycle > (0 if is_first_read else cycle))
    assert {site: status.entry(site)["request"]["idle"] for site in asked(status)} == {"SiteB": 3, "SiteC": 2}


def test_jobs_of_one_autocluster_differ_in_what_only_a_template_reads(lab, service, factory, schedd):
    """An autocluster goes by what the slots in the pool read, and none of those reads Project."""
    offer(factory, "SiteB")
    list_slots(lab, [*pilots(lab, "SiteA", START=ONLY_PHYSICS), *pilots(lab, "Other", GLIDECLIENT_Name="other.main"),
                     *pilots(lab, "SiteB", START=Expression('TARGET.Project =?= "biology"'))])
    learn_the_pilots(service)
    let_pilots_leave(lab)
    lab.pool.start_negotiator()

    for project, sites in (("physics", {"SiteA"}), ("biology", {"SiteA", "SiteB"})):
        schedd.submit(4, Project=project)
        await_autoclusters(schedd)
        assert asked(service.run_cycle()) == sites


@pytest.mark.parametrize("source", ["pool", "templates", "record"])
def test_explain_names_the_clause_that_fails(lab, service, factory, schedd, source):
    offer(factory, "SiteB", "SiteC", "Unseen")
    list_slots(lab, [*pilots(lab, "SiteA"), *pilots(lab, "SiteB", HAS_CVMFS=True),
                     *pilots(lab, "SiteC", HAS_CVMFS=True, START=Expression(f"TARGET.JobPrio >= 0 && {ONLY_PHYSICS}"))])
    schedd.submit(1, f'{NEEDS_CVMFS} && TARGET.GLIDEIN_Site != "Unseen"')
    assert asked(learn_the_pilots(service)) == {"SiteB"}
    if source == "templates":
        let_pilots_leave(lab)
    told = explain(service, "--job", "1.0")
    if source == "record":
        told = explain(service, "--job", "1.0", "--record", str(told["record"]))

    (job,) = told["jobs"]
    assert job["verdict"].startswith("pilots_asked: ") and not job["preview"]
    seen, stated = "for the pilots seen there", "by the entry's ad and our settings"
    assert {site: reason["why"] for reason in job["reasons"] for site in reason["entries"]} == {
        "SiteA": f"but in the job's Requirements, `TARGET.HAS_CVMFS =?= true` does not hold {seen}",
        "SiteB": "and pilots are asked for",
        "SiteC": f'but in the pilots\' START, `TARGET.Project =?= "physics"` does not hold {seen}',
        "Unseen": f'but in the job\'s Requirements, `TARGET.GLIDEIN_Site != "Unseen"` does not hold {stated}',
    }
