"""Whatever freezes or dies, the service and its commands end, and the other sources are still served."""

import os
import signal
import socket
import subprocess

import pytest
from arranging import wrap_tool
from observing import await_idle_jobs, await_removal, republished

from sandbox.processes import processes
from sandbox.waiting import PATIENCE, wait_for

ENDLESS = {"query_timeout": "10m"}  # Longer than any test waits, so whatever waits for a frozen source fails the test.


def await_stuck_child(service):
    """Returns the children that are there throughout two cycles."""
    def stuck():
        return set.intersection(*({child.pid for child in service.children()} for _ in service.watch(2)))

    return wait_for("a query to hang", stuck)


def is_connected(command):
    sockets = subprocess.run(["ss", "--unix", "--processes"], capture_output=True, text=True, check=True)
    return f"pid={command.pid}," in sockets.stdout


def start_status(service):
    return subprocess.Popen(service.arguments("status"), env=service.environment, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def assert_fails_with_one_line(command):
    output, errors = command.communicate(timeout=PATIENCE)
    assert (command.returncode, output, len(errors.splitlines())) == (1, "", 1), errors


@pytest.mark.lab(schedds=2, factories=2)
@pytest.mark.parametrize("source", ["schedd", "pool", "factory"])
@pytest.mark.threads
def test_sigterm_with_a_frozen_source(lab, service, factory, schedd, source):
    service.configure(safety=ENDLESS)
    service.start()
    await_removal(factory)
    {"schedd": schedd, "pool": lab.pool.collector, "factory": lab.factories[1].collector}[source].freeze()
    stuck = await_stuck_child(service)

    service.stop()
    assert not stuck & {process.pid for process in processes()}
    for answering in (each.collector for each in lab.factories if not each.collector.frozen):
        assert answering.query("glideclient|glideclientglobal") == []


@pytest.mark.lab(schedds=2, factories=2)
@pytest.mark.parametrize("source", ["schedd", "factory"])
def test_frozen_source_does_not_hold_up_the_others(lab, service, factory, schedd, source):
    service.configure(safety=ENDLESS)
    service.start()
    await_removal(factory)
    {"schedd": lab.pool.schedds[1], "factory": lab.factories[1].collector}[source].freeze()
    stuck = await_stuck_child(service)

    schedd.submit(8)
    assert await_idle_jobs(factory, 8)["ReqIdleGlideins"] > 0
    list(republished(factory, 4))
    later = await_stuck_child(service)
    assert stuck <= later and len(later) <= (2 if source == "factory" else 1), "one read and one write hang, no more"


def test_long_queues_take_turns_but_those_that_hang_do_not_keep_the_others_waiting(lab, service, schedd):
    """The schedds with long queues are fakes: ads that all name one socket, which never answers."""
    (real,) = lab.pool.collector.query("Scheduler")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        lab.pool.collector.advertise("UPDATE_SCHEDD_AD", [{
            **{key: real[key] for key in ("MyType", "CondorVersion", "CondorPlatform")}, "Name": f"long{n}@lab",
            "MyAddress": f"<127.0.0.1:{silent.getsockname()[1]}>", "TotalIdleJobs": 50_000} for n in range(10)])
        service.configure(pool={"schedds": "all"}, interval="10m", safety={**ENDLESS, "lease": "1h", "settle": "1h"})
        service.start(setpriv=["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))])
        service.wait_for("the short queue", lambda status: status.source(schedd.name).get("state") == "ok")
        wait_for("four turns to be taken", lambda: len(service.children()) == 4)

        service.reload(interval="6s")
        wait_for("the turns to end", lambda: len(service.children()) >= 10)


def test_query_that_times_out_is_killed(service, factory, schedd):
    for tool in ("condor_q", "condor_status"):  # which would give up by themselves after 20 s
        wrap_tool(service, tool, f'_CONDOR_TOOL_TIMEOUT_MULTIPLIER=100 exec {tool} "$@"').inject()
    service.configure(safety={"query_timeout": "6s"})
    service.start()
    await_removal(factory)
    schedd.freeze()
    stuck = await_stuck_child(service)
    wait_for("the query to be killed and reaped", lambda: not stuck & {process.pid for process in processes()})
    wait_for("our deadline to be the cause", lambda: "did not finish in time" in service.log())


def test_command_whose_service_dies_before_replying(service):
    service.start()
    service.signal(signal.SIGSTOP)
    command = start_status(service)
    wait_for("the command to connect", lambda: is_connected(command))
    service.kill()
    assert_fails_with_one_line(command)


def test_command_whose_reply_is_cut_short(service):
    service.start()
    path = service.control_socket
    real = path.rename(path.with_name("real"))
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as upstream:
        listener.settimeout(PATIENCE)
        listener.bind(str(path))
        listener.listen()
        command = start_status(service)
        with listener.accept()[0] as client:
            upstream.settimeout(PATIENCE)
            upstream.connect(str(real))
            upstream.sendall(client.recv(65536))
            reply = upstream.recv(65536)
            client.sendall(reply[:len(reply) // 2])
    assert len(reply) > 2
    assert_fails_with_one_line(command)
