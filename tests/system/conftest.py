"""Every test gets a lab of its own: most of them break it, and starting one costs less than a cycle or two."""

import pytest
from arranging import wrap_tool

from sandbox.lab import open_lab
from sandbox.processes import family
from sandbox.relay import Relay
from sandbox.waiting import wait_for

pytest.register_assert_rewrite("observing", "watching")


@pytest.fixture
def lab(request):
    shape = request.node.get_closest_marker("lab")
    with open_lab(**(shape.kwargs if shape else {})) as lab:
        yield lab
        print(lab.service.log()[-12000:])  # shown only if the test fails
        assert [line for factory in lab.factories for line in factory.rejections] == []


@pytest.fixture
def service(lab):
    return lab.service


@pytest.fixture
def factory(lab):
    return lab.factory


@pytest.fixture
def schedd(lab):
    return lab.pool.schedds[0]


@pytest.fixture
def relay_to(request):
    def open_relay(daemon):
        relay = Relay(daemon.port)
        request.addfinalizer(relay.close)
        return relay

    return open_relay


@pytest.fixture
def no_daemon_is_harmed(lab):
    """The daemons fork for queries, as in a real pool. In the end each must answer, and have no worker left."""
    collectors = [lab.pool.collector, lab.factory.collector]
    for collector in collectors:
        collector.reconfigure(COLLECTOR_QUERY_WORKERS="2")
    lab.pool.schedds[0].reconfigure(SCHEDD_QUERY_WORKERS="2")
    lab.service.configure(safety={"query_timeout": "50s"})  # Odd jobs take dozens of calls, on a busy machine too.
    yield
    lab.service.close()
    for daemon in (*collectors, *lab.pool.schedds):
        wait_for(f"the workers of {daemon.program} to end",
                 lambda pid=daemon.pid: [each.pid for each in family(pid) if not each.zombie] == [pid])
    for collector in collectors:
        wait_for("the collector to answer", lambda each=collector: each.query("Collector"))
    assert "Total for all users" in lab.pool.schedds[0].run("condor_q", "-totals")


@pytest.fixture
def deaths(service):
    """The file in which each call of a tool that failed leaves a line."""
    file = service.folder / "deaths"
    file.touch()
    for tool in ("condor_q", "condor_status"):
        wrap_tool(service, tool, f'{tool} "$@" && exit\ncode=$?; echo {tool} >>{file}\n'
                                 '((code > 128)) && kill -KILL $$; exit $code').inject()
    return file
