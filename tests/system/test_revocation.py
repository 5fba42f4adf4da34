"""R2: nothing of ours stands in the way of a revocation or a withdrawal."""

import contextlib
import json
import socket
import subprocess

import pytest
from arranging import configure_group, wrap_tool
from observing import (assert_fault_suspends_removal, await_failure, await_idle_jobs, await_pilots, await_removal,
                       await_revocation, find_request)

from sandbox.account import IS_ROOT
from sandbox.faults import full_pipe, pool_token_faults, stalled_fsync, wrong_factory_token
from sandbox.removal import is_revoked
from sandbox.waiting import PATIENCE, wait_for


def our_ads(factory):
    return factory.collector.query("glideclient|glideclientglobal")


@pytest.mark.threads
def test_full_log_pipe(lab, service, factory):
    with full_pipe(service.folder / "pipe") as pipe:
        service.start(log_to=pipe)
        assert_fault_suspends_removal(lab, pool_token_faults(lab)["wrong token"], "pool", "authentication")
        service.stop()
    assert our_ads(factory) == []


@pytest.mark.threads
def test_stalled_disk_is_a_failing_source_and_a_stop_still_withdraws(lab, service, factory):
    stall = stalled_fsync(service)
    service.configure(safety={"query_timeout": "5s"})
    service.start()
    assert_fault_suspends_removal(lab, stall, "state", "storage")

    stall.inject()
    await_failure(service, "state", "storage")
    refused = service.command("down")
    assert refused.returncode == 1 and "stalled" in refused.stderr
    assert service.status().json["orders"] == []
    service.stop()  # The disk never answers, so a stop that waited for it would not end.
    assert our_ads(factory) == []


def test_cancelling_a_drain_does_not_wait_for_the_disk(service, factory):
    stall = stalled_fsync(service)
    configure_group(service, removal={"type": "disable"})
    service.start()
    factory.unremovable_pilots = 1
    await_pilots(service, idle=1)
    assert service.command("drain", "--yes").returncode == 0
    await_removal(factory)
    stall.inject()
    assert service.command("drain", "--cancel").returncode == 1
    assert is_revoked(find_request(factory))
    stall.repair()


def test_start_on_a_stalled_disk_revokes_what_a_crash_left(service, factory):
    stall = stalled_fsync(service)
    service.start()
    await_removal(factory)
    service.kill()
    litter = [service.state_file.with_name(".partial-abcdef"), service.state_file.with_name("records") / ".partial-x"]
    for file in litter:
        file.touch()

    stall.inject()
    service.configure(attrs={"NEW_IN_THE_STAGE": "1"}, safety={"settle": "1h"})
    service.launch()
    await_revocation(factory)
    assert not any(file.exists() for file in litter)
    stall.repair()
    service.status()


def test_revocation_that_fails_at_the_start_is_reported_and_retried(lab, service, factory):
    service.start()
    await_removal(factory)
    service.kill()
    fault = wrong_factory_token(lab, factory)
    fault.inject()
    service.configure(interval="20m")  # so that no later cycle does it
    service.start()
    wait_for("the report", lambda: "publishing to factory" in service.log())
    assert not is_revoked(find_request(factory))
    fault.repair()
    await_revocation(factory)


@pytest.mark.lab(factories=2)
def test_withdrawal_from_a_dropped_factory_is_tried_until_it_is_proven(lab, service):
    dropped = lab.factories[1]
    service.configure(safety={"query_timeout": "4s"})
    service.start()
    await_removal(dropped)

    def pending(status):
        return [each for each in status.warnings if dropped.collector.address in each and "not withdrawn" in each]

    fault = wrong_factory_token(lab, dropped)
    fault.inject()  # or what we sent to the frozen collector would land when it thaws
    dropped.collector.freeze()
    service.reload(factories=service.config["factories"][:1])
    service.wait_for("the status to show it", pending)
    dropped.collector.thaw()
    assert our_ads(dropped)
    fault.repair()
    service.wait_for("the withdrawal to be proven", lambda status: not pending(status))
    assert our_ads(dropped) == []


def test_publish_from_before_a_reload_does_not_vouch_for_the_new_configuration(service, factory):
    calls, tickets = service.folder / "calls", service.folder / "go"
    gated = wrap_tool(service, "condor_advertise", f"echo >>{calls}; until rm {tickets}; do sleep 0.1; done 2>&-\n"
                      'exec condor_advertise "$@"')
    configure_group(service, removal={"type": "disable"})
    service.start()
    service.wait_for("the gate to open", lambda status: status.gate_open)
    gated.inject()
    wait_for("a publish to hang", calls.exists)
    service.reload(groups={"main": {"jobs": "JobUniverse =?= 5"}})
    service.wait_for("the reload", lambda status: not status.gate_open)
    list(service.watch(2))
    tickets.touch()
    wait_for("the next publish to hang", lambda: len(calls.read_text()) == 2)
    assert "no publish has been read back yet" in [reason["detail"] for reason in service.status().reasons]
    gated.repair()
    tickets.touch()


def with_few_descriptors(_):
    return ["prlimit", "--nofile=256"]


def with_few_tasks(service):
    """The kernel counts tasks by account and exempts root, so the service runs as one that nothing else uses."""
    if not IS_ROOT:
        pytest.skip("only root can switch to another account")
    subprocess.run(["chown", "-R", "backup:", service.folder], check=True)
    return ["--reuid=backup", "--regid=backup", "--clear-groups", "--inh-caps=+dac_read_search",
            "--ambient-caps=+dac_read_search", "prlimit", "--nproc=80"]


@pytest.mark.parametrize("limited", [with_few_descriptors, with_few_tasks])
def test_silent_schedds_and_idle_clients_leave_room_for_the_healthy_and_for_a_revocation(
        lab, service, factory, schedd, limited):
    """The silent schedds are fakes: ads that all name one socket, which never answers."""
    service.configure(pool={"schedds": "all"})
    service.start(setpriv=limited(service))
    await_removal(factory)
    (real,) = lab.pool.collector.query("Scheduler")
    with contextlib.ExitStack() as sockets:
        silent = sockets.enter_context(socket.create_server(("127.0.0.1", 0), backlog=4096))
        for _ in range(300):
            sockets.enter_context(socket.socket(socket.AF_UNIX)).connect(str(service.control_socket))
        lab.pool.collector.advertise("UPDATE_SCHEDD_AD", [{
            **{key: real[key] for key in ("MyType", "CondorVersion", "CondorPlatform")}, "Name": f"silent{n}@lab",
            "MyAddress": f"<127.0.0.1:{silent.getsockname()[1]}>"} for n in range(300)])
        await_revocation(factory)
        schedd.submit(7)
        await_idle_jobs(factory, 7)
        for status in service.watch(3):
            assert {source["name"][:6] for source in status.failing} <= {"silent"}
            assert len(service.children()) < 30
        service.stop()
    assert our_ads(factory) == []


def test_deeply_nested_request_at_the_control_socket_is_refused(service):
    service.start()
    with socket.socket(socket.AF_UNIX) as control:
        control.settimeout(PATIENCE)
        control.connect(str(service.control_socket))
        control.sendall(b'{"command": ' + b"[" * 400_000 + b"]" * 400_000 + b"}\n")
        assert "malformed" in json.loads(control.makefile().readline())["error"]
    assert service.status().json["pid"] == service.pid
