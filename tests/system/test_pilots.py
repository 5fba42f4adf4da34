"""Pilots: the stage they fetch, the pool they join, and the queue they are removed from."""

import pytest
from arranging import accepted_request, configure_group
from observing import await_request

from sandbox.schedd import IDLE, RUNNING
from sandbox.standin.stage import BadStage, PilotSetup, download
from sandbox.waiting import wait_for


def set_up_pilot(lab, request, name="pilot"):
    return PilotSetup(lab.folder / name, request.ad, request.parameters)


def test_pilot_verifies_the_stage_and_gets_files_attributes_and_start_expressions(lab, service, factory):
    (service.folder / "notes.txt").write_text("plain\n")
    (service.folder / "validate.sh").write_text('#!/bin/sh\necho "VALIDATED $2" >>"$1"\n')
    service.configure(start='Owner =!= "mallory"', attrs={"SHARED": "two words"}, files=[{"path": "notes.txt"}])
    configure_group(service, start="RequestMemory < 100", files=[{"path": "validate.sh", "executable": True}],
                    attrs={"LEVEL": {"value": 3, "type": "int", "parameter": False, "glidein_publish": True}})
    service.start()
    pilot = set_up_pilot(lab, accepted_request(factory.entry))

    assert (pilot.folder / "client" / "notes.txt").read_text() == "plain\n"
    assert (pilot.config["VALIDATED"], pilot.config["SHARED"]) == ("client_group", "two words")
    assert 'Owner =!= "mallory"' in pilot.config["GLIDECLIENT_Start"]
    assert "RequestMemory < 100" in pilot.config["GLIDECLIENT_Group_Start"]
    published = pilot.slot_attributes()
    assert (published["LEVEL"], published["GLIDECLIENT_ReqNode"]) == ("3", f'"{factory.collector.address}"')


def test_queued_pilot_still_finds_the_stage_it_was_submitted_with(lab, service, factory):
    notes = service.folder / "notes.txt"
    notes.write_text("old\n")
    service.configure(files=[{"path": "notes.txt"}])
    service.start()
    old = accepted_request(factory.entry)
    notes.write_text("new\n")
    service.reload()
    wait_for("a new stage", lambda: accepted_request(factory.entry).ad["WebDescriptSign"] != old.ad["WebDescriptSign"])
    for name, request in (("old", old), ("new", accepted_request(factory.entry))):
        assert (set_up_pilot(lab, request, name).folder / "client" / "notes.txt").read_text() == f"{name}\n"


def test_stage_server_gives_out_nothing_beside_the_stage(service, factory):
    service.start()
    request = await_request(factory)
    assert download(f"{request['WebURL']}/{request['WebDescriptFile']}")
    for path in ("../pilot.scitoken", "%2e%2e/pilot.scitoken", f"/{service.folder}/pilot.scitoken"):
        with pytest.raises(BadStage, match="HTTP Error 4"):
            download(f"{request['WebURL']}/{path}")


def test_real_pilot_runs_only_the_jobs_that_start_allows(lab, service, factory, schedd):
    schedd.submit(1, "priority = 10", Welcome=False)
    schedd.submit(1, Welcome=True)
    configure_group(service, start="Welcome")
    factory.entry.capacity = 1
    lab.pool.start_negotiator()
    service.start()

    (job,) = wait_for("a job to run", lambda: schedd.jobs(RUNNING))
    assert job["ClusterId"] == 2
    status = service.wait_for("the pilot to be counted", lambda status: status.entry().get("running_jobs") == 1)
    assert (status.entry()["slots"], status.entry()["idle_jobs"]) == (1, 1)
    schedd.let_finish(job)
    wait_for("the job to complete", schedd.completed)
    assert len(schedd.jobs(IDLE)) == 1


def test_surplus_queued_pilots_are_removed_down_to_the_margin(service, factory, schedd):
    schedd.submit(30)
    configure_group(service, removal={"margin": 3})
    service.start()
    wait_for("ten queued pilots", lambda: len(factory.entry.idle) == 10)
    schedd.remove_jobs()
    wait_for("the surplus to go", lambda: len(factory.entry.idle) == 3)
    for _ in service.watch():
        assert (len(factory.entry.idle), len(factory.entry.removed)) == (3, 7)
