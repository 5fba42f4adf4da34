"""Pools in which GlideinWMS's arithmetic asks for the wrong pilots, and what `policy: packing` asks for.

One service plans all but the sick sites, each pool as a group with its own entries and jobs. The schedd and the
collectors are real. The slots have no startd behind them, and the Factory's counts are made up.
"""

import json
import time
from dataclasses import dataclass, field

import pytest

from sandbox.ads import Expression
from sandbox.lab import open_lab
from sandbox.standin.entry import Entry
from sandbox.standin.factory import FACTORY_USER
from sandbox.waiting import wait_for

pytestmark = pytest.mark.xdist_group("packing")  # One worker runs them all, since they share a lab.

EIGHT = {"GLIDEIN_CPUS": "8", "GLIDEIN_MaxMemMBs": 20000}
ONE_GPU = {"GLIDEIN_CPUS": "4", "GLIDEIN_Resource_Slots": "GPUs,1,type=main"}
AUTO = {"GLIDEIN_CPUS": "auto"}
DOWN = {"GLIDEIN_In_Downtime": True}
RETIRED = {"GLIDEIN_ToRetire": int(time.time()) - 600}
GPU_JOB = "request_gpus = 1\nrequest_memory = 1024"
NOTHING = (0, 0)


def pilots(count, cpus, memory, jobs, entry="A", **attributes):
    """Partitionable slots with so much left, each with a dynamic slot for each of its jobs."""
    left = {"State": "Unclaimed", "Activity": "Idle", "SlotType": "Partitionable", "PartitionableSlot": True,
            "Cpus": cpus, "Memory": memory, "TotalSlotCpus": cpus + jobs, **attributes}
    busy = {"State": "Claimed", "Activity": "Busy", "SlotType": "Dynamic", "Cpus": 1, "Memory": 2000}
    return [(entry, f"slot1{f'_{job}' if job else ''}@p{n}", {**(busy if job else left), "TotalSlots": jobs + 1})
            for n in range(count) for job in range(jobs + 1)]


def in_all(idle, most):
    return lambda asked: tuple(map(sum, zip(*asked.values()))) == (idle, most)


def probes_beside(entry, request):
    return lambda asked: asked.pop(entry) == request and all(idle <= 1 for idle, _ in asked.values())


@dataclass
class Case:
    entries: dict
    jobs: int
    right: object  # (idle, max) by entry, or a test of those
    submit: str = ""
    slots: list = field(default_factory=list)
    counts: dict = field(default_factory=dict)
    settings: dict = field(default_factory=dict)


CASES = {
    "entry-cap-2": Case({"A": {}}, 90, {"A": (2, 2)}, settings={"running_glideins_per_entry": {"max": 2}}),
    "total-cap-30-ten-entries": Case({f"E{n}": {} for n in range(10)}, 600, in_all(30, 30),
                                     settings={"running_glideins_total": {"max": 30, "curb": 30}}),
    "cap-counts-dslots": Case({"A": EIGHT}, 600, {"A": (16, 20)}, slots=pilots(3, 0, 1000, 8),
                              settings={"running_glideins_per_entry": {"max": 20}}),
    "8core-vs-1core-left": Case({"A": EIGHT}, 30, {"A": (23, 60)}, "request_cpus = 8", pilots(30, 1, 6000, 7)),
    "5core-on-8": Case({"A": EIGHT}, 240, {"A": (100, 240)}, "request_cpus = 5"),
    "held": Case({"Good": {}, "Dead": {}}, 90, probes_beside("Good", (53, 90)), counts={"Dead": {"Held": 50}}),
    "downtime": Case({"Good": {}, "Dead1": DOWN, "Dead2": {"GLIDEIN_In_Downtime": "True"}}, 90,
                     {"Good": (53, 90), "Dead1": NOTHING, "Dead2": NOTHING}),
    "no-credential-fits": Case({"Good": {}, "Dead1": {"GLIDEIN_SupportedAuthenticationMethod": "scitoken+project_id"},
                                "Dead2": {"GLIDEIN_TrustDomain": "hpc"}}, 90,
                               {"Good": (53, 90), "Dead1": NOTHING, "Dead2": NOTHING}),
    "black-hole": Case({"Good": {}, "Hole": {}}, 90, probes_beside("Good", (53, 90)),
                       counts={"Hole": {"Running": 200}}),
    "gpu-used-up": Case({"A": ONE_GPU}, 40, {"A": (28, 50)}, GPU_JOB, pilots(10, 3, 3072, 1, GPUs=0, TotalSlotGPUs=1)),
    "gpu-noslots": Case({"A": ONE_GPU}, 40, {"A": (28, 40)}, GPU_JOB),
    "cpus-of-target": Case({"A": EIGHT}, 48, {"A": (32, 48)}, "request_cpus = TARGET.TotalSlotCpus"),
    "job-too-big": Case({"A": EIGHT}, 240, {"A": NOTHING}, "request_memory = 64000"),
    "late-materialization": Case({"A": EIGHT}, 3000, {"A": (9, 9)}, "max_idle = 6"),
    "max-materialize": Case({"A": {}}, 3000, {"A": (6, 6)}, "max_materialize = 6"),
    "mem-default": Case({"A": EIGHT}, 240, {"A": (48, 110)}, "request_memory = 5500", pilots(30, 5, 3500, 3)),
    "mem-noslots": Case({"A": EIGHT}, 240, {"A": (48, 80)}, "request_memory = 5500"),
    "two-groups": Case({"A": {}}, 90, {"A": (53, 90)}),
    "one-job-12-entries": Case({f"E{n}": {} for n in range(12)}, 1, in_all(1, 1)),
    "retiring": Case({"A": EIGHT}, 240, {"A": (23, 60)}, slots=pilots(30, 7, 17000, 1, **RETIRED)),
    "retiring-global": Case({"A": EIGHT, "B": EIGHT}, 240, {"A": (0, 1000), "B": (23, 30)},
                            'My.DESIRED_Sites = "retiring-global-B"',
                            pilots(1000, 7, 17000, 0, TotalSlotCpus=8, **RETIRED)),
    "auto-no-estimate-1core": Case({"A": AUTO}, 256, {"A": (4, 6)}, slots=pilots(2, 0, 1000, 64)),
    "auto-no-estimate-8core": Case({"A": AUTO}, 48, {"A": (6, 8)}, "request_cpus = 8", pilots(2, 0, 1000, 64)),
}

# These sites show their trouble only as health.patience runs out. At Good, a pilot seems to join in every cycle.
SICK = Case({"Good": {}, "Slow": {}, "Held": {}, "Hole": {}, "Ignored": {}}, 90, probes_beside("Good", (53, 91)),
            slots=pilots(1, 0, 1000, 1, entry="Good", DaemonStartTime=Expression("time()")),
            counts={"Slow": {"Idle": 10, "Pending": 10}, "Held": {"Held": 50}, "Hole": {"Running": 200}})


def arrange(lab, cases):
    factory, schedd = lab.factory, lab.pool.schedds[0]
    factory.pause()
    glidein, factory_name = factory.name.split("@")
    groups, entries, reports, slots = {}, [], [], []
    for name, case in cases.items():
        client = f"myvo.{name}"
        groups[name] = {"jobs": f'Case == "{name}"', "entries": f'Case == "{name}"', **case.settings}
        own = {key: Entry(f"{name}-{key}", {"Case": name, **ad}) for key, ad in case.entries.items()}
        entries += own.values()
        reports += [{**factory.client_ad(own[key], client), **{f"GlideinMonitorStatus{k}": n for k, n in count.items()}}
                    for key, count in case.counts.items()]
        slots += [{**ad, "Name": f"{slot}@{own[key].name}", "GLIDECLIENT_Name": client, "GLIDEIN_Name": glidein,
                   "GLIDEIN_Factory": factory_name, "GLIDEIN_Entry_Name": own[key].name}
                  for key, slot, ad in case.slots]
        schedd.submit(case.jobs, case.submit, Case=name)
    factory.collector.advertise("UPDATE_AD_GENERIC", [factory.entry_ad(entry) for entry in entries], user=FACTORY_USER)
    factory.collector.advertise("UPDATE_LICENSE_AD", reports, user=FACTORY_USER)
    lab.pool.advertise_slots(slots)
    match = lab.service.config["groups"]["main"]["match"]
    lab.service.configure(policy="packing", match=match, groups={"main": None, **groups})


@pytest.fixture(scope="module")
def planning():
    """The tests end long before a Factory that queues nothing would be asked for only a probe."""
    with open_lab() as lab:
        arrange(lab, CASES)
        lab.service.configure(health={"patience": "2h"},
                              groups={"canary": dict(lab.service.config["groups"]["two-groups"])})
        lab.service.start()
        yield lab.service


@pytest.fixture(scope="module")
def impatient():
    with open_lab() as lab:
        arrange(lab, {"sick": SICK})
        lab.service.configure(health={"patience": "2s"})
        lab.service.start()
        yield lab.service


def asked(status, name):
    return {row["entry"].split("@")[0].removeprefix(f"{name}-"): (row["request"]["idle"], row["request"]["max"])
            for row in status.group(name).get("entries", [])}


def await_right_answer(service, name):
    right = {**CASES, "sick": SICK}[name].right
    is_right = right if callable(right) else right.__eq__
    return service.wait_for(f"the right request for {name}",
                            lambda status: asked(status, name) and is_right(asked(status, name)))


@pytest.mark.parametrize("name", CASES)
def test_packing_asks_for_the_pilots_that_jobs_need(planning, name):
    await_right_answer(planning, name)


def test_a_second_group_does_not_ask_for_the_same_jobs(planning):
    assert asked(await_right_answer(planning, "two-groups"), "canary") == {"two-groups-A": NOTHING}


@pytest.mark.parametrize("words", [
    "only a probe is asked of black-hole-Hole, where pilots run and do not join the pool",
    "only a probe is asked of held-Dead, where the Factory holds our pilots",
    "1 cores, 64000 MB, 0 GPUs and 16 KB of disk fit no pilot",
])
def test_status_says_what_is_wrong(planning, words):
    planning.wait_for("the warning", lambda status: any(words in warning for warning in status.warnings))


def test_explain_gives_the_planners_steps(planning):
    await_right_answer(planning, "mem-default")

    def planned_steps():
        """The newest record may still be of a cycle in which the group was blind."""
        told = planning.command("explain", "--entry", "mem-default-A", "--group", "mem-default", "--json")
        steps = {step["subject"]: step["result"] for step in json.loads(told.stdout)["explanations"][0]["steps"]}
        return "pilots planned" in steps and steps

    steps = wait_for("the plan to be recorded", planned_steps)
    assert (steps["placed in free slots"], steps["pilots planned"], steps["REQUEST max"]) == ("0", "80", "110")


def test_explain_says_that_a_job_fits_no_pilot(planning):
    await_right_answer(planning, "job-too-big")
    cluster = 1 + list(CASES).index("job-too-big")
    told = planning.command("explain", "--job", f"{cluster}.0", "--group", "job-too-big").stdout
    assert ": nowhere: " in told and "RequestMemory = 64000, and a pilot has 20000" in told


def test_sick_sites_are_named(impatient):
    impatient.wait_for("the problems", lambda status: {
        ("sick-Slow", "not_starting"), ("sick-Held", "held"), ("sick-Hole", "not_joining")
    } <= {(each["site"], each["problem"]["name"]) for each in status.json["sick_sites"]})


def test_replay_reproduces_requests_that_rest_on_what_it_has_learnt(impatient):
    await_right_answer(impatient, "sick")

    def replay(*record):
        return json.loads(impatient.command("replay", *record, "--json").stdout)

    def probe_replayed():
        replayed = replay(str(max(each["record"] for each in replay()["records"])))
        assert replayed["same"], replayed["differences"]
        return any(each["entry"].startswith("sick-Slow") and each["idle"] <= 1 for each in replayed["requests"])

    wait_for("a record of the probe", probe_replayed)
