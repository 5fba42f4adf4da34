"""Schedds that take none of our tokens, and schedds that cannot be dialled."""

import re

import pytest
from arranging import unlist
from observing import assert_fault_suspends_removal, await_failure, await_idle_jobs, await_removal

from sandbox.certificates import Certificate
from sandbox.faults import pool_token_faults
from sandbox.waiting import wait_for

pytestmark = pytest.mark.lab(schedds=2)


def serving(certificate, methods):
    return {"AUTH_SSL_SERVER_CERTFILE": certificate.file, "AUTH_SSL_SERVER_KEYFILE": certificate.key_file,
            "SEC_READ_AUTHENTICATION_METHODS": methods, "ALLOW_READ": "*"}


def test_schedd_is_read_over_ssl_only_if_verified_and_a_collector_never(lab, service, factory):
    ours, foreign = lab.pool.schedds
    folder = lab.folder / "certificates"
    authority, other_authority = Certificate(folder, "authority"), Certificate(folder, "other")
    host = Certificate(folder, "ap.example", authority)
    foreign.submit(4)
    lab.pool.collector.restart(**serving(host, "IDTOKENS,SSL"), HOST_ALIAS="ap.example")
    foreign.restart(**serving(host, "SSL"), HOST_ALIAS="ap.example")
    service.configure(pool={"ssl": {"ca_file": other_authority.file}})
    service.start()
    status = await_failure(service, "schedd", "authentication", foreign.name)
    assert "pool.ssl" in status.source(foreign.name)["failure"]["remedy"]

    service.reload(pool={"ssl": {"ca_file": authority.file}})
    await_idle_jobs(factory, 4)
    await_removal(factory)
    assert [service.status().source(each.name)["authentication"] for each in (ours, foreign)] == ["IDTOKENS", "SSL"]
    assert_fault_suspends_removal(lab, pool_token_faults(lab)["wrong token"], "pool", "authentication")

    foreign.restart(HOST_ALIAS="another.example")
    await_failure(service, "schedd", "authentication", foreign.name)


def test_schedd_behind_ccb_calls_back_to_a_port_of_our_range(lab, service, factory):
    hidden = lab.pool.schedds[1]
    hidden.submit(4)
    unlist(lab, hidden)
    hidden.restart(CCB_ADDRESS=lab.pool.collector.address, PRIVATE_NETWORK_NAME="site",
                   ALL_DEBUG="D_NETWORK:2")
    wait_for("its address at the broker", lambda: lab.pool.collector.query("Scheduler", 'regexp("CCBID", MyAddress)'))
    service.configure(tool_settings={"IN_LOWPORT": 19000, "IN_HIGHPORT": 19099, "NETWORK_INTERFACE": "127.0.0.1"})
    service.start()
    await_idle_jobs(factory, 4)
    ports = re.findall(r"CCBListener: received request to connect to .*<127\.0\.0\.1:(\d+)", hidden.log())
    assert ports and all(19000 <= int(port) <= 19099 for port in ports)


def test_other_settings_are_refused(service):
    service.configure(tool_settings={"SEC_CLIENT_AUTHENTICATION_METHODS": "FS", "PRIVATE_NETWORK_NAME": "$(HOSTNAME)",
                                     "LOWPORT": 9000})
    result = service.command("plan")
    assert result.returncode == 2
    assert all(words in result.stderr for words in ("unknown key", "PRIVATE_NETWORK_NAME:", "needs a HIGHPORT"))
