"""Every test gets a lab of its own: most of them break it, and starting one costs less than a cycle or two."""

import pytest

from sandbox.lab import open_lab
from sandbox.relay import Relay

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
