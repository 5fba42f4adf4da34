"""Situations that several test files set up."""

import shlex

from sandbox.faults import Fault
from sandbox.standin.entry import State
from sandbox.waiting import wait_for

BUSY = {"State": "Claimed", "Activity": "Busy"}


def configure_group(service, **settings):
    service.configure(groups={"main": settings})


def accepted_request(entry, client="myvo.main"):
    return wait_for("the Factory to accept a request", lambda: entry.requests.get(client))


def add_running_pilots(factory, entry, count):
    """Pilots that the Factory counts as running. No startd is behind them, so the pool shows no slot."""
    request = accepted_request(entry)
    with factory.lock:
        entry.submit(request, count, State.RUNNING)
        factory.cycle()


def add_slots(lab, entry, count, prefix="pilot", **attributes):
    """Slots of our pilots, idle unless the attributes say otherwise."""
    identity = lab.factory.slot_identity(entry, accepted_request(entry))
    lab.pool.advertise_slots({
        "Name": f"slot1@{prefix}{n}@{entry.name}", "State": "Unclaimed", "Activity": "Idle", "SlotType": "Static",
        "Cpus": 1, "TotalSlotCpus": 1, "TotalSlots": 1, "Memory": 4096, **identity, **attributes,
    } for n in range(count))


def change_entry(factory, entry, **attributes):
    with factory.lock:
        entry.attributes = {**entry.attributes, **attributes}
        factory.cycle()


def unlist(lab, schedd):
    """Kills a schedd and takes its ad from the collector, as when the ad expires."""

    def gone():  # its last update may still be on the way
        lab.pool.collector.invalidate("INVALIDATE_SCHEDD_ADS", "Scheduler", f'Name == "{schedd.name}"')
        return not lab.pool.collector.query("Scheduler", f'Name == "{schedd.name}"')

    schedd.kill()
    wait_for("the schedd's ad to go", gone)


def list_schedd_at(lab, name, port):
    """Lists a schedd at an address of the test's choosing, with the details of the lab's first."""
    real = lab.pool.schedds[0]
    (ad,) = lab.pool.collector.query("Scheduler", f'Name == "{real.name}"')
    copied = {key: ad[key] for key in ("MyType", "CondorVersion", "CondorPlatform", "MaxJobsRunning")}
    lab.pool.collector.advertise("UPDATE_SCHEDD_AD", [{
        **copied, "Name": name, "TotalRunningJobs": 0, "MyAddress": ad["MyAddress"].replace(str(real.port), str(port)),
    }])


def wrap_tool(service, tool, script):
    """Puts a wrapper for one of HTCondor's tools on the service's PATH; it runs `script` during the fault."""
    folder = service.folder / "wrappers"
    folder.mkdir(exist_ok=True)
    switch, wrapper = folder / f"{tool}.on", folder / tool
    others = [each for each in service.environment["PATH"].split(":") if each != str(folder)]
    wrapper.write_text(f"#!/bin/bash\nPATH={shlex.quote(':'.join(others))}:/usr/sbin\n"
                       f'[ -e {shlex.quote(str(switch))} ] || exec {tool} "$@"\n{script}\n')
    wrapper.chmod(0o755)
    service.environment["PATH"] = f"{folder}:{service.environment['PATH']}"
    return Fault(f"wrapped {tool}", tool, switch.touch, switch.unlink)
