"""Glidepath's verdicts on made-up jobs and slots, against those of a real negotiator and real startds.

Each job may use only its own slot, and each slot claims an entry of its own. So the jobs that `explain` places in an
entry's free slots are the verdict on one pair. MATCHMAKING_SEED draws other pairs.
"""

import collections
import json
import os
import re
import time

from sandbox.account import write_file
from sandbox.ads import literal, parse_ads
from sandbox.pairs import make_pairs
from sandbox.schedd import IDLE
from sandbox.standin.entry import Entry
from sandbox.standin.factory import FACTORY_USER
from sandbox.standin.startd import BARE_STARTD
from sandbox.waiting import wait_for

SEED = int(os.environ.get("MATCHMAKING_SEED", "1"))
PAIRS = 300
STARTDS = 4


def all_of(clauses):
    return " && ".join(f"({clause})" for clause in clauses)


def present(attributes):
    return {name: literal(value) for name, value in attributes.items() if value is not None}


def gpu_inventory(pairs):
    """What condor_gpu_discovery would print. The startd makes a nested ad of each GPU."""
    gpus = {f"GPU-{pair.number:04}{n:04}": gpu for pair in pairs for n, gpu in enumerate(pair.gpus)}
    lines = [f'DetectedGPUs="{", ".join(gpus)}"']
    for name, gpu in gpus.items():
        properties = "".join(f"{key}={value}; " for key, value in present({"id": name, **gpu}).items())
        lines.append(f"{name.replace('-', '_')}=[ {properties}]")
    return "\n".join(lines) + "\n"


def start_startd(lab, name, pairs):
    glidein, factory = lab.factory.name.split("@")
    inventory = write_file(lab.folder / f"{name}.gpus", gpu_inventory(pairs))
    settings = {
        **BARE_STARTD, "MAX_SLOT_TYPES": len(pairs), "MACHINE_RESOURCE_INVENTORY_GPUs": f"/usr/bin/cat {inventory}",
        "NUM_CPUS": sum(pair.cpus for pair in pairs), "MEMORY": sum(pair.memory for pair in pairs)}
    for number, pair in enumerate(pairs, 1):
        kind = f"SLOT_TYPE_{number}"
        attributes = present({**pair.slot, "Pair": pair.number, "GLIDEIN_Entry_Name": f"E{pair.number}",
                              "GLIDEIN_Name": glidein, "GLIDEIN_Factory": factory, "GLIDECLIENT_Name": "myvo.main"})
        settings.update({
            kind: f"cpus={pair.cpus}, memory={pair.memory}, GPUs={len(pair.gpus)}",
            f"NUM_SLOTS_TYPE_{number}": 1,
            f"{kind}_PARTITIONABLE": pair.partitionable,
            f"{kind}_START": all_of(["TARGET.Pair == MY.Pair", *pair.start]),
            f"{kind}_STARTD_ATTRS": " ".join(attributes),
            **{f"{kind}_{key}": value for key, value in attributes.items()}})
    lab.pool.start_startd(name, settings)


def submit(schedd, pairs):
    """A submit file cannot take an attribute back, so only jobs that have the same ones share a file."""
    files = collections.defaultdict(str)
    for pair in pairs:
        commands = {"executable": "/usr/bin/true", "transfer_executable": False, "should_transfer_files": "yes",
                    "initialdir": schedd.folder, "request_memory": 16, "request_disk": 16, **pair.commands,
                    "requirements": all_of(pair.requirements),
                    **{f"My.{name}": value for name, value in present({**pair.job, "Pair": pair.number}).items()}}
        files[frozenset(commands)] += "".join(f"{name} = {value}\n" for name, value in commands.items()) + "queue\n"
    for text in files.values():
        schedd.run("condor_submit", "-", stdin=text)


def offer_entries(factory, pairs):
    factory.pause()
    entries = [Entry(f"E{pair.number}", {"GLIDEIN_Site": pair.slot["GLIDEIN_Site"], "GLIDEIN_CPUS": str(pair.cpus),
                                         "Pair": pair.number}) for pair in pairs]
    factory.collector.advertise("UPDATE_AD_GENERIC", map(factory.entry_ad, entries), user=FACTORY_USER)


def our_yeses(service):
    service.configure(policy="packing", interval="10m", groups={"main": {
        "entries": "Pair isnt undefined", "match": "job.Pair == entry.Pair", "removal": None}})
    service.start()
    service.wait_for("the first cycle", lambda status: status.cycle > 0)
    service.run_cycles_until("a plan from every source", lambda status: not status.failing and status.entry("E0"))
    service.stop()
    last = max(each["record"] for each in json.loads(service.command("replay", "--json").stdout)["records"])
    told = json.loads(service.command("explain", "--entry", "E*", "--record", str(last), "--json").stdout)
    placed = {int(re.search(r"E(\d+)@", each["summary"])[1]): int(step["result"])
              for each in told["explanations"]
              for step in each["steps"] if step["subject"] == "placed in free slots"}
    assert len(placed) == PAIRS
    return {number for number, jobs in placed.items() if jobs > 0}


def jobs_that_run(pool):
    """Waits until every job has ended, or has been refused in a cycle that began after the last one ended."""
    schedd = pool.schedds[0]
    pool.start_negotiator()
    left, since = PAIRS, time.time()

    def progress():
        jobs = parse_ads(schedd.run("condor_q", "-long", "-attributes", "JobStatus,LastRejMatchTime"))
        refused = all(job["JobStatus"] == IDLE and job.get("LastRejMatchTime", 0) > since + 1 for job in jobs)
        return (len(jobs), refused) if refused or len(jobs) < left else None

    while (found := wait_for("each job to run or to be refused", progress, poll=1)) != (left, True):
        left, since = found[0], time.time()
    ran = schedd.run("condor_history", "-file", str(schedd.folder / "spool" / "history"),
                     "-constraint", "JobStatus == 4 && ExitCode == 0", "-af", "Pair")
    return set(map(int, ran.split()))


def describe(pair, job, slot, ran):
    def show(ad, names):
        return "".join(f"\n    {name} = {ad.source[name]}" for name in names if name in ad.source)

    sizes = ["RequestCpus", "RequestMemory", "RequestDisk", "RequestGPUs", "RequireGPUs"]
    room = ["Name", "SlotType", "Cpus", "Memory", "Disk", "AvailableGPUs"]
    return (f"pair {pair.number} {'ran, and we said no' if ran else 'did not run, and we said yes'}"
            f"\n  job{show(job, ['Requirements', *sizes, *pair.job])}"
            f"\n  slot{show(slot, ['Start', 'START', *room, *pair.slot])}\n    {pair.gpus}")


def test_each_of_our_yeses_runs_and_none_of_our_noes(lab, schedd):
    pairs = make_pairs(SEED, PAIRS, int(time.time()))
    for n in range(STARTDS):
        start_startd(lab, f"pilot{n}", pairs[n * PAIRS // STARTDS:(n + 1) * PAIRS // STARTDS])
    submit(schedd, pairs)
    offer_entries(lab.factory, pairs)
    wait_for("the slots", lambda: len(lab.pool.slots()) == PAIRS, poll=1)
    slots = {slot["Pair"]: slot for slot in lab.pool.slots()}
    jobs = {job["Pair"]: job for job in parse_ads(schedd.run("condor_q", "-long"))}

    yeses = our_yeses(lab.service)
    ran = jobs_that_run(lab.pool)

    wrong = [describe(pairs[n], jobs[n], slots[n], n in ran) for n in sorted(yeses ^ ran)]
    assert not wrong, f"with seed {SEED}:\n" + "\n".join(wrong)
    assert PAIRS / 3 < len(yeses) < 2 * PAIRS / 3
