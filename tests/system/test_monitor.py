"""The monitor's endpoints, the alert rules, and the manual's account of both."""

import copy
import json
import re
import socket
from contextlib import ExitStack

import pytest
import yaml
from arranging import add_running_pilots, add_slots, change_entry, configure_group
from browsing import Browser
from watching import CHECKOUT, Monitor, dashboard_queries, documented, fields_of, promtool

from sandbox.faults import pool_token_faults
from sandbox.lab import PILOT_SCITOKEN, POOL_TOKEN
from sandbox.ports import is_listening, reserve_port
from sandbox.service import Service
from sandbox.tokens import read_jwt, scitoken
from sandbox.waiting import PATIENCE, wait_for

ALERTS = CHECKOUT / "deploy/prometheus/alerts.yaml"
ALERT_TESTS = CHECKOUT / "tests/prometheus/alerts_test.yaml"


def names_in(metrics):
    return {series.partition("{")[0] for series in metrics}


def of_tiers(names):
    return {name for name in names if name.startswith(("tier_", "budget_", "tiers["))}


def of_two_services(names):
    return {name for name in names if name.startswith(("ha_", "ha.", "second_writers["))}


def leaves_of(statuses):
    """An object that may be null is documented by its fields."""
    fields = set().union(*map(fields_of, statuses))
    return {field for field in fields if not any(other.startswith(f"{field}.") for other in fields)}


def test_each_alert_is_valid_tested_and_documented():
    promtool("check", "rules", "--lint-fatal", ALERTS)
    promtool("test", "rules", ALERT_TESTS)
    rules = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
    assert {rule["alert"] for rule in rules} == documented("Alerts")
    assert set(re.findall(r"Glidepath[A-Z]\w+", ALERT_TESTS.read_text())) == documented("Alerts")
    assert {name for rule in rules for name in re.findall(r"glidepath_(\w+)", rule["expr"])} <= documented("Metrics")


def test_the_dashboard_counts_the_pool_of_two_instances_once(tmp_path):
    queries = [each for title, some in dashboard_queries().items() if title != "Requests" for each in some]
    names = {name for query in queries for name in re.findall(r"glidepath_\w+", query)} - {"glidepath_info"}
    series = []
    for role in "leader", "follower":
        series.append({"series": f'glidepath_info{{instance="{role}", name="vo", role="{role}"}}', "values": "1x10"})
        series += [{"series": f'{name}{{instance="{role}", group="g", site="s", state="idle", le="{bound}"}}',
                    "values": "0+5x10"} for name in names for bound in ("10", "+Inf")]
    of_leader = [query.replace('instance=~".*"', 'instance="leader"') for query in queries]
    (tmp_path / "test.yaml").write_text(yaml.safe_dump({"tests": [{"input_series": series, "promql_expr_test": [
        {"eval_time": "9m", "expr": f"sum({both}) == bool sum({one})", "exp_samples": [{"labels": "{}", "value": 1}]}
        for both, one in zip(queries, of_leader)]}]}))
    promtool("test", "rules", tmp_path / "test.yaml")


@pytest.mark.lab(sites=["SiteA", "SiteB"])
@pytest.mark.threads
def test_a_day_in_the_metrics_and_the_status_is_as_the_manual_says(lab, service, factory, schedd):
    monitor = Monitor()
    service.configure(monitor={"listen": monitor.address}, health={"patience": "1s"},
                      downtimes=[{"site": "Elsewhere", "reason": "repairs"}])
    match = service.config["groups"]["main"]["match"]
    configure_group(service, idle_vms_per_entry={"curb": 2}, match=f"isUndefined(entry.Closed) && ({match})")
    token = scitoken(lifetime=40000)
    service.put_secret(PILOT_SCITOKEN, token)
    service.put_secret("tokens/pool/.hidden", scitoken())
    (service.folder / "downtime").write_text("2099-01-01T00:00:00+00:00 None\n")
    schedd.submit(12, DESIRED_Sites="SiteA")
    factory.unremovable_pilots = 1000  # a surplus, without which no removal is permitted
    service.start()
    assert service.command("down", "--from", str(service.folder / "downtime")).returncode == 0
    add_slots(lab, factory.entry, 3)
    add_running_pilots(factory, factory.entries[1], 5)

    main = '{group="main"}'
    site_a = f'group="main",factory="{factory.collector.address}",entry="{factory.full_name(factory.entry)}"'
    unseen = 'group_removals_held{group="main",rule="R10",reason="pilots_unseen"}'
    well = monitor.await_metrics("one removal permitted and one held", lambda now: (
        now.get(unseen) == 1 and now.get(f"group_removals_permitted{main}") == 1 and now[f"group_slots{main}"] == 3
        and "core_seconds_total" in names_in(now) and 'problem="not_joining"' in str(now)))
    assert (well["gate_open"], well[f"group_idle_jobs{main}"], well[f"group_removals_proposed{main}"]) == (1, 12, 2)
    assert (well[f"entry_idle_jobs{{{site_a}}}"], well[f'entry_removal_permitted{{{site_a},level="IDLE"}}']) == (12, 1)
    assert well[f"entry_requested_max_pilots{{{site_a}}}"] > 0
    assert well[f"group_requested_max_pilots{main}"] == sum(
        value for series, value in well.items() if series.startswith("entry_requested_max_pilots"))

    pilots = f'{{kind="scitoken",credential="{service.folder / PILOT_SCITOKEN}"}}'
    ours = f'{{kind="idtoken",credential="{service.folder / POOL_TOKEN}"}}'
    for labels, text in (pilots, token), (ours, (service.folder / POOL_TOKEN).read_text()):
        assert well[f"credential_expiry_timestamp_seconds{labels}"] == read_jwt(text)[1]["exp"]
    assert not [series for series in well if ".hidden" in series]
    brief = monitor.await_metrics("the brief form", lambda now: f"group_slots{main}" in now, "?entries=false")
    assert not [series for series in brief if series.startswith("entry_") and "problem=" not in series]
    statuses = [monitor.json("/api/v1/status")]
    assert token not in json.dumps([statuses, well])

    fault = pool_token_faults(lab)["expired token"]
    fault.inject()
    pool = f'kind="pool",source="{lab.pool.collector.address}"'
    blind = monitor.await_metrics("blindness", lambda now: (
        now['group_view{group="main",view="blind"}'] and not now[f"source_up{{{pool}}}"]
        and not now[f"credential_usable{ours}"]))
    assert blind["gate_open"] == blind[f"group_removals_permitted{main}"] == 0
    assert blind[f'source_failure{{{pool},failure="authentication"}}'] == 1
    assert blind[f'gate_reason{{rule="R1",reason="source_failed",source="pool {lab.pool.collector.address}"}}'] == 1
    assert not [name for name in names_in(blind) if name.endswith(("_jobs", "_slots"))]
    assert [monitor.ask(probe).status for probe in ("/healthz", "/readyz")] == [200, 200]
    statuses.append(wait_for("the same in the status", lambda: (
        (status := monitor.json("/api/v1/status"))["groups"][0]["slots"] is None
        and status["jobs"]["unseen_schedds"] and status)))

    service.put_secret(PILOT_SCITOKEN, scitoken(lifetime=-5))
    unsent = monitor.await_metrics("no request", lambda now: now[f"group_entries_not_sent{main}"] == 2)
    assert unsent[f"credential_usable{pilots}"] == unsent[f"group_requested_max_pilots{main}"] == 0
    statuses.append(wait_for("a warning", lambda: (
        "expired" in str((status := monitor.json("/api/v1/status"))["warnings"]) and status)))

    history = monitor.json("/api/v1/history")
    slots = history["groups"][0]["slots"]
    assert 3 in slots and slots[-1] is None
    assert history["blocked"][-1]["until"] is None and "source_failed" in history["blocked"][-1]["reasons"]

    # This day has no tier, no other service, no failing Factory, and no reload that drops one.
    metrics, fields = documented("Metrics"), documented("The status")
    assert names_in(well) | names_in(blind) == metrics - of_tiers(metrics) - of_two_services(metrics) - {
        "factory_withdrawing"}
    assert fields_of(history) == documented("The history")
    unseen = {"withdrawing[].factory", "withdrawing[].failure",
              "groups[].failing_factories[]", "groups[].old_entries[]"}
    assert leaves_of(statuses) == fields - of_tiers(fields) - of_two_services(fields) - unseen | {"ha"}


@pytest.mark.lab(sites=["SiteA", "SiteB"])
def test_a_budget_that_cannot_be_judged_is_shown_everywhere_until_it_is_mended(service, factory, schedd):
    monitor = Monitor()
    spent_file = service.folder / "spent"
    cloud = {"entries": 'GLIDEIN_Site == "SiteB"', "max_cores": 2, "price": 1,
             "budget": {"amount": 5000, "from": "2020-01-01", "until": "2099-12-31", "spent_file": str(spent_file)}}
    service.configure(monitor={"listen": monitor.address}, policy="packing", tiers={"cloud": cloud})
    change_entry(factory, factory.entries[1], GLIDEIN_CPUS="1")
    schedd.submit(12, DESIRED_Sites="SiteB")
    service.start()

    tier, held_back = '{tier="cloud"}', 'jobs_waiting{group="main",verdict="held_back"}'
    unknown = monitor.await_metrics("the fault", lambda now: now.get(held_back) == 12)
    assert unknown['budget_state{tier="cloud",state="spent_file_unreadable"}'] == 1
    assert unknown['requests_state{state="impaired"}'] == 1
    assert not {"budget_spent", "budget_left"} & names_in(unknown)
    for command in "status", "plan", "jobs":
        assert "spent_file gives no figure" in " ".join(service.command(command).stdout.split())
    checked = service.command("check")
    assert checked.returncode == 1 and re.search("tier cloud +spent_file_unreadable", checked.stdout)
    wait_for("the fault in the log", lambda: "budget of tier cloud: spent_file_unreadable" in service.log())

    spent_file.write_text("1000\n")
    mended = monitor.await_metrics("two pilots", lambda now: now.get(held_back) == 10 and now[f"tier_cores{tier}"] == 2)
    spent, committed, left = (mended[f"budget_{part}{tier}"] for part in ("spent", "committed", "left"))
    assert spent >= 1000 and committed > 0 and spent + committed + left == pytest.approx(5000)
    assert "max_cores of tier cloud" in service.command("jobs").stdout
    wait_for("its end in the log", lambda: "budget of tier cloud: open again" in service.log())
    status = wait_for("the same in the status", lambda: (
        (now := monitor.json("/api/v1/status"))["tiers"][0]["cores"] and now))
    assert [entry["tier"] for entry in status["groups"][0]["entries"]] == [None, "cloud"]

    # A budget has a rate only after an hour.
    assert of_tiers(names_in(mended)) == of_tiers(documented("Metrics")) - {
        "budget_burn_rate", "budget_runs_out_timestamp_seconds"}
    assert of_tiers(leaves_of([status])) == of_tiers(documented("The status"))

    service.configure(tiers={"cloud": {**cloud, "price": "entry.NoSuchPrice"}})
    checked = service.command("check")
    assert checked.returncode == 1 and "the price is unknown, so no pilot is asked of SiteB" in checked.stdout


def words_of(result):
    return " ".join((result.stdout + result.stderr).split())


def test_two_instances_and_a_second_writer_are_shown_everywhere(service, schedd, tmp_path, request):
    monitor = Monitor()
    schedd.submit(12)
    service.configure(ha={"instances": ["a", "b"], "instance": "a", "takeover_after": "9s"})
    other = Service(service.folder / "b", copy.deepcopy(service.config))
    request.addfinalizer(other.close)
    for shared in "tokens", "keys":
        (other.folder / shared).symlink_to(service.folder / shared)
    other.configure(ha={"instance": "b"}, stage={"listen": f"127.0.0.1:{reserve_port()}"}, health={"patience": "1h"})
    service.configure(monitor={"listen": monitor.address})

    def checked(instance, code, text):
        result = instance.command("check")
        assert (result.returncode, text in words_of(result)) == (code, True), words_of(result)

    def await_obstacles(*kinds):
        return service.wait_for(f"the obstacles {kinds}", lambda status: status.json["role"] == "leader" and [
            each["kind"] for each in status.json["ha"]["takeover"]["obstacles"]] == list(kinds)).json

    service.start()
    browser = Browser(tmp_path)
    request.addfinalizer(browser.driver.quit)
    browser.driver.get(f"http://{monitor.address}/")
    await_obstacles("no_heartbeat")
    checked(service, 0, "b could not take over now: no_heartbeat")
    checked(other, 1, "no takeover: configuration: b runs a configuration that differs in health")

    other.start()
    assert service.command("ignore", schedd.name, "--for", "1h").returncode == 0
    statuses = [await_obstacles("configuration")]
    unfit = monitor.await_metrics("the obstacle", lambda now: 'ha_takeover_obstacle{kind="configuration"}' in now)
    assert unfit["ha_takeover_possible"] == unfit["second_writers"] == 0
    refused = service.command("handover")
    assert refused.returncode == 1 and "differs in health" in words_of(refused)
    browser.await_text("#ha", "b could not take over now")

    other.reload(health=None)
    await_obstacles()
    handed = service.command("handover")
    assert handed.returncode == 0, handed.stderr
    assert re.search(f"{schedd.name} is ok, and ignored until .* .not carried over. b leads", words_of(handed))
    assert "a had 1 drain or ignored source when it led" in words_of(other.command("status"))
    browser.await_text("#headline", "This instance, a, follows: b leads")
    browser.await_text("#gate-title", "Removal is left to the leader")
    assert browser.complaints() == []
    assert [monitor.ask(probe).status for probe in ("/healthz", "/readyz")] == [200, 200]

    service.kill()  # Its heartbeat still looks alive.
    assert "nothing is handed over" in words_of(other.command("handover"))
    service.configure(ha=None)
    service.start()
    statuses.append(service.wait_for("the second writer", lambda status: status.json["second_writers"]).json)
    monitor.await_metrics("the same in the metrics", lambda now: now["second_writers"] == 1)
    browser.await_text("#alarms", "Another service writes under our name")
    checked(service, 1, "a second writer, a Glidepath on b,")
    assert of_two_services(names_in(unfit)) == of_two_services(documented("Metrics"))
    assert of_two_services(leaves_of(statuses)) == of_two_services(documented("The status"))


@pytest.mark.threads
def test_the_monitor_moves_with_a_reload_or_not_at_all(service):
    first, second, third = Monitor(), Monitor(), Monitor()
    with socket.create_server(("127.0.0.1", second.port)):
        complaint = f"monitor.listen: cannot listen on 127.0.0.1 port {second.port}: Address already in use"
        service.configure(monitor={"listen": second.address})
        refused = service.command("run")
        assert (refused.returncode, refused.stderr) == (1, f"error: {complaint}\n")

        service.configure(monitor={"listen": first.address})
        service.start()
        service.reload(monitor={"listen": second.address})
        wait_for("the complaint", lambda: f"stays in force: {complaint}" in service.log())
        first.wait_until_ready()

    service.reload(name="other", monitor={"listen": third.address})
    wait_for("another part of the reload to fail", lambda: "needs a restart" in service.log())
    assert (is_listening(first.port), is_listening(third.port)) == (True, False)

    service.reload(name="myvo", monitor={"listen": second.address})
    wait_for("the move", lambda: is_listening(second.port) and not is_listening(first.port))
    requests = ["/metrics?other=1"], ["/metrics?entries=flase"], ["/nothing"], ["/", "POST"]
    assert [second.ask(*request).status for request in requests] == [200, 400, 404, 405]

    service.wait_for("every source to answer", lambda status: status.gate_open)
    with ExitStack() as stack:
        for n in range(200):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", second.port), PATIENCE))
            client.sendall(b"GET /metrics HTTP/1.1\r\n\r\n" * 100 if n % 10 == 0 else b"GET /met")
        assert [status.failing for status in service.watch(cycles=2) if status.failing] == []
        assert second.ask("/healthz").text == "ok\n"
        service.reload(monitor={"listen": None})
        wait_for("the monitor to close", lambda: not is_listening(second.port))


@pytest.mark.threads
def test_monitor_on_loopback_refuses_a_foreign_host_and_no_output_has_a_control_character(service, factory, schedd):
    monitor = Monitor()
    service.configure(monitor={"listen": monitor.address}, health={"patience": "1s"})
    change_entry(factory, factory.entry, GLIDEIN_Site="Odd\x1b[2J\x7f\x9bSite")
    service.start()
    add_running_pilots(factory, factory.entry, 5)
    # Not any problem, since not_submitted may come and go before the Factory's first count.
    monitor.await_metrics("a problem that names the site",
                          lambda metrics: re.search('site="Odd[^"]*",problem="not_joining"', str(metrics)))
    outputs = [monitor.ask(path).text for path in ("/metrics", "/api/v1/status")]
    outputs += [service.command(*command).stdout for command in (["status", "--all"], ["status", "--json"])]
    for output in outputs:
        assert "Odd" in output and not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", output)

    for host in ("localhost", f"LocalHost:{monitor.port}", "[::1]:80", "127.0.0.1", socket.gethostname()):
        assert monitor.ask("/metrics", Host=host).status == 200
    for host in ("rebound.example", f"localhost.example:{monitor.port}", "127.0.0.1.example"):
        for path in ("/", "/metrics", "/api/v1/status"):
            refused = monitor.ask(path, Host=host)
            assert refused.status == 403 and "must be localhost" in refused.text
