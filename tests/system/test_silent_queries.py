"""Queries that HTCondor's tools end with status 0 and an empty, partial or wrong answer.

S2 is in test_faults.py, S4 in test_blindness.py, and S5 and S6 are in test_discovery.py.
S7 and S8 are in test_grouping.py. S9 needs -autocluster, which Glidepath does not use.
"""

import pytest
from arranging import add_slots, configure_group, list_schedd_at, unlist, wrap_tool
from observing import (assert_fault_suspends_removal, assert_keeps_removing, assert_stays_revoked, await_failure,
                       await_idle_jobs, await_steady_removal)

from sandbox.ads import Expression
from sandbox.faults import Fault, pool_token_faults
from sandbox.relay import QUERY_ANY_ADS, QUERY_JOB_ADS, QUERY_JOB_ADS_WITH_AUTH, Loss
from sandbox.waiting import wait_for

MID_REPLY = 10  # packets: past the handshake, and a few ads in


def use_site_configuration(service, **settings):
    """Gives the service an HTCondor configuration, both as a file and as variables."""
    path = service.folder / "condor_config"
    path.write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
    service.environment.update({f"_CONDOR_{name}": str(value) for name, value in settings.items()},
                               CONDOR_CONFIG=str(path))


def cut(relay, *commands):
    return Fault("cut", "relay", lambda: setattr(relay, "loss", Loss(commands, to_client=MID_REPLY)),
                 lambda: setattr(relay, "loss", None))


def test_s1_other_users_jobs_are_counted(service, factory, schedd):
    schedd.submit(7)
    use_site_configuration(service, CONDOR_Q_ONLY_MY_JOBS="true")
    service.start()
    assert await_idle_jobs(factory, 7)["ReqIdleGlideins"] > 0


def test_s1_reply_for_our_own_jobs_only_is_refused(lab, service, schedd):
    schedd.submit(7)
    fault = wrap_tool(service, "condor_q", 'for a; do shift; [[ $a == -all* ]] || set -- "$@" "$a"; done\n'
                                           '_CONDOR_CONDOR_Q_ONLY_MY_JOBS=true exec condor_q "$@"')
    service.start()
    assert_fault_suspends_removal(lab, fault, "schedd", "malformed_reply")


def test_s2_reply_without_the_collectors_own_ad_is_unproven(lab, service):
    own_ad = "AuthenticatedIdentity =?= undefined && unparse(MyType)*, LastHeardFrom)"
    fault = wrap_tool(service, "condor_status", f'exec condor_status "${{@/{own_ad}/false}}"')
    service.start()
    assert_fault_suspends_removal(lab, fault, "pool", "malformed_reply")


def test_s3_constraint_that_is_undefined_or_error_for_some_jobs_hides_no_others(service, factory, schedd):
    configure_group(service, jobs="Rank2 > 5")
    schedd.submit(1)
    schedd.submit(2, Rank2="high")
    schedd.submit(4, Rank2=9)
    service.start()
    assert await_idle_jobs(factory, 4)["ReqIdleGlideins"] > 0


def test_s3_constraint_with_an_unknown_function_is_refused(service):
    configure_group(service, jobs='stringListMembr("a", Queues)')
    result = service.command("run")
    assert result.returncode == 2 and "stringListMembr" in result.stderr


def test_s10_default_print_formats_do_not_filter_our_queries(lab, service, factory, schedd):
    narrow = service.folder / "narrow.cpf"
    narrow.write_text("SELECT\n  MyType\nWHERE false\n")
    use_site_configuration(service, Q_DEFAULT_PRINT_FORMAT_FILE=narrow, STATUS_DEFAULT_STARTD_PRINT_FORMAT_FILE=narrow,
                           STATUS_DEFAULT_ANY_PRINT_FORMAT_FILE=narrow)
    schedd.submit(7)
    service.start()
    add_slots(lab, factory.entry, 3)
    entry = service.wait_for("the slots to be seen", lambda status: status.entry().get("slots") == 3).entry()
    assert entry["idle_jobs"] == 7


@pytest.mark.lab(schedds=3)
def test_s11_another_schedd_at_the_listed_address(lab, service):
    _, moved, empty = lab.pool.schedds
    moved.submit(5)
    service.configure(pool={"schedds": ["s1@lab", moved.name]})
    service.start()

    def mislead():
        unlist(lab, moved)
        list_schedd_at(lab, moved.name, empty.port)

    status = assert_fault_suspends_removal(lab, Fault("reused address", moved.name, mislead, moved.start),
                                           "schedd", "malformed_reply", moved.name)
    assert empty.name in status.source(moved.name)["failure"]["detail"]


@pytest.mark.parametrize("tool, kind, failure", [
    ("condor_q", "schedd", "malformed_reply"),
    ("condor_status", "pool", "malformed_reply"),
])
def test_s12_output_that_is_lost(lab, service, tool, kind, failure):
    # The Factory's collector must stay readable, or the revocation could not be confirmed.
    fault = wrap_tool(service, tool, f'[[ $_CONDOR_COLLECTOR_HOST == {lab.factory.collector.address} ]] || '
                                     f'exec >/dev/full\n{tool} "$@"')
    service.start()
    assert_fault_suspends_removal(lab, fault, kind, failure)


def test_s13_wrong_token_does_not_fall_back_to_another_identity(lab, service, schedd):
    lax = {"SEC_READ_AUTHENTICATION": "OPTIONAL", "SEC_READ_AUTHENTICATION_METHODS": "IDTOKENS,FS,ANONYMOUS",
           "ALLOW_READ": "*"}
    lab.pool.collector.restart(**lax)
    schedd.restart(**lax)
    wait_for("a reader without a token to be served", lambda: schedd.name in lab.pool.domain.run(
        "condor_status", "-pool", lab.pool.collector.address, "-schedd", "-af", "Name",
        SEC_CLIENT_AUTHENTICATION_METHODS="FS"))
    use_site_configuration(service, SEC_CLIENT_AUTHENTICATION_METHODS="IDTOKENS,FS,ANONYMOUS")
    service.start()
    assert_fault_suspends_removal(lab, pool_token_faults(lab)["wrong token"], "pool", "authentication")


def test_s14_value_with_a_newline_spoils_only_its_own_jobs(service, factory, schedd):
    schedd.submit(3, DESIRED_Sites=Expression('strcat("SiteA,", formatTime(0, "a%nb%tc"))'))
    schedd.submit(2)
    service.start()
    await_idle_jobs(factory, 2)
    status = service.wait_for("a warning", lambda status: any("DESIRED_Sites" in line for line in status.warnings))
    assert status.failing == []
    assert_stays_revoked(factory)


def test_s15_attributes_named_like_print_format_keywords_are_fetched(service, factory, schedd):
    names = ["Summary", "Where", "Group", "Select", "From", "And", "As", "Width", "Printf"]
    configure_group(service, match=" && ".join(f"job.{name} == 1" for name in names))
    schedd.submit(3, **dict.fromkeys(names, 1))
    schedd.submit(2)
    service.start()
    assert await_idle_jobs(factory, 3)["ReqIdleGlideins"] > 0


def test_s15_dropped_column_is_refused(lab, service, schedd):
    schedd.submit(3)
    fault = wrap_tool(service, "condor_q", 'sed "s/DESIRED_Sites/1 +/I" | condor_q "$@"')  # the format is its input
    service.start()
    assert_fault_suspends_removal(lab, fault, "schedd", "malformed_reply")


def test_s16_schedd_that_the_collector_does_not_know(service, factory, schedd):
    service.configure(pool={"schedds": [schedd.name, "misspelt@lab"]})
    service.start()
    assert not await_failure(service, "schedd", "vanished", "misspelt@lab").gate_open
    assert_stays_revoked(factory)


@pytest.mark.lab(schedds=2)
def test_job_query_cut_in_mid_reply(lab, service, relay_to):
    behind = lab.pool.schedds[1]
    unlist(lab, behind)
    behind.restart(COLLECTOR_HOST="")
    behind.submit(20)
    relay = relay_to(behind)
    list_schedd_at(lab, behind.name, relay.port)
    service.start()
    assert_fault_suspends_removal(lab, cut(relay, QUERY_JOB_ADS, QUERY_JOB_ADS_WITH_AUTH), "schedd", "connectivity",
                                  behind.name)


@pytest.mark.lab(factories=2, sites=["SiteA", *(f"Site{n}" for n in range(9))])
def test_entry_query_cut_in_mid_reply(lab, service, relay_to):
    relay = relay_to(lab.factories[1].collector)
    service.config["factories"][1]["collector"] = relay.address
    service.configure()
    service.start()
    assert_fault_suspends_removal(lab, cut(relay, QUERY_ANY_ADS), "factory", "connectivity", relay.address)


@pytest.mark.parametrize("tool, query", [("condor_q", "-pr"), ("condor_status", "'!(unparse(SlotType)'"),
                                         ("condor_status", "-long")],
                         ids=["schedd", "pool", "factory"])
def test_read_that_fails_once_is_repeated_and_blocks_nothing(service, factory, tool, query):
    failed = service.folder / "failed"
    fault = wrap_tool(service, tool, f"""[[ $* == *{query}* ]] && ! rm {failed} 2>/dev/null || exec {tool} "$@"
        touch {failed} {failed}.ever; echo CEDAR:6001:Failed to connect >&2; exit 1""")
    service.start()
    await_steady_removal(service, factory)
    logged = len(service.log())
    fault.inject()
    assert_keeps_removing(factory)
    assert failed.with_suffix(".ever").exists() and "is failing" not in service.log()[logged:]
