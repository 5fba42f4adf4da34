"""The commands and the page with 400 rows of long names, and 50,000 jobs of 300 owners.

The tests share one lab, and leave it as they found it.
"""

import json
import os
import re
import subprocess
import time

import pytest
from browsing import Browser
from selenium.webdriver import Keys
from watching import Monitor

from sandbox.faults import wrong_factory_token
from sandbox.lab import PILOT_SCITOKEN, open_lab
from sandbox.schedd import IDLE
from sandbox.standin.entry import Entry
from sandbox.standin.factory import FACTORY_USER
from sandbox.tokens import scitoken
from sandbox.waiting import wait_for

pytestmark = pytest.mark.xdist_group("real_size")  # One worker runs them all, since they share a lab.

SITES = ["T2_CH_CERN", "T1_US_FNAL", "T2_DE_DESY", "T2_IT_Legnaro", "T2_UK_London_IC", "T2_US_Nebraska",
         "T3_US_NotreDame", "T2_FR_GRIF", "T1_ES_PIC", "T2_BR_SPRACE"]
COUNTS = {0: {"Held": 87, "Idle": 20}, 10: {"Held": 4, "Idle": 9}, 1: {"Idle": 3, "Running": 60},
          2: {"Idle": 12, "Wait": 12}}
LONG_OWNER = "user0+<b>" + "w" * 90


def entry_name(n):
    return f"CMSHTPC_{SITES[n % 10]}_ce{500 + n}_highmem_multicore"


def crowd():
    """49,199 jobs of 299 owners. Each has some for a site of their own, which no Factory offers."""
    def cluster(owner, count, sites, cores=1):
        shared = {"Owner": owner, "JobUniverse": 5, "DESIRED_Sites": ",".join(sites), "RequestCpus": cores}
        return shared, [{"JobStatus": IDLE, "EnteredCurrentStatus": long_ago}] * count

    long_ago = int(time.time()) - 3 * 3600
    owners = [LONG_OWNER, *(f"user{n}" for n in range(1, 299))]
    return [*(cluster(owner, 20 if n < 3 else 1 + n % 5, [f"T3_Gone_{n}"]) for n, owner in enumerate(owners)),
            *(cluster(owner, 20, ["T1_ES_PIC"]) for owner in owners[1:101]),
            *(cluster(owner, 150, SITES[:6]) for owner in owners),
            cluster("user7", 1400, SITES[:1], cores=64)]  # Only the first entry is so large, and it holds our pilots.


@pytest.fixture(scope="module")
def large():
    """Two groups and 200 entries. Their ads are advertised once, since the stand-in could not serve so many."""
    with open_lab() as lab:
        factory, service, schedd = lab.factory, lab.service, lab.pool.schedds[0]
        factory.pause()
        factory.collector.invalidate("INVALIDATE_ADS_GENERIC", "glidefactory", "true")
        factory.name = "gfactory_instance@CERN-Prod"
        entries = [Entry(entry_name(n), {"GLIDEIN_Site": SITES[n % 10]}) for n in range(190)]
        entries[0].attributes = {**entries[0].attributes, "GLIDEIN_CPUS": "64"}
        # No credential fits these, which makes for twenty warnings.
        entries += [Entry(entry_name(n), {"GLIDEIN_Site": "Cloud", "GLIDEIN_TrustDomain": "cloud"})
                    for n in range(190, 200)]
        offers = [factory.global_ad(), *map(factory.entry_ad, entries)]
        factory.collector.advertise("UPDATE_AD_GENERIC", offers, user=FACTORY_USER)
        factory.collector.advertise("UPDATE_LICENSE_AD", [
            {**factory.client_ad(entry, f"myvo.{group}"),
             **{f"GlideinMonitorStatus{state}": count for state, count in counts.items()}}
            for n, entry in enumerate(entries[:190]) for group in ("main", "analysis")
            for well in [{"Idle": 1 + n % 7, "Running": 1 + n % 4}]
            for counts in [COUNTS.get(n, well) if group == "main" else well]
        ], user=FACTORY_USER)
        schedd.submit(600, DESIRED_Sites=",".join(SITES[:6]))
        schedd.submit(1, DESIRED_Sites="Elsewhere")
        schedd.submit(200, Analysis=True, DESIRED_Sites=",".join(SITES))
        crowded = lab.pool.add_schedd()
        crowded.write_queue(crowd(), first=1000)
        crowded.start()
        lab.pool.wait_until_listed()

        lab.monitor = Monitor()
        main = {**service.config["groups"]["main"], "removal": {"type": "disable"}}
        service.configure(interval="3s", health={"patience": "2s"}, monitor={"listen": lab.monitor.address},
                          safety={"query_timeout": "10m"},  # 580 ads are slow to read on a busy machine.
                          pool={"schedds": [schedd.name, crowded.name]},
                          downtimes=[{"site": "T1_ES_*", "reason": "cooling repairs"}])
        service.config["groups"] = {"main": {**main, "jobs": "Analysis =!= true"},
                                    "analysis": {**main, "jobs": "Analysis =?= true"}}
        service.configure()
        service.start()
        service.wait_for("the sick sites", lambda status: status.json["sick_site_count"] == 3 and status.gate_open)
        service.wait_for("all jobs", lambda status: status.json["jobs"]["count"] == 50_000)
        yield lab


@pytest.fixture(scope="module")
def browser(large, tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("browser"))
    yield browser
    browser.driver.quit()


def on_terminal(service, *command, columns=80, lines=24):
    result = service.execute(["env", f"COLUMNS={columns}", f"LINES={lines}", *service.arguments(*command)])
    assert result.returncode == 0, result.stderr
    print(result.stdout[:5000])
    assert max(map(len, result.stdout.splitlines())) <= columns
    return result.stdout


def test_status_fits_the_terminal(large):
    service = large.service
    screen = on_terminal(service, "status")
    assert len(screen.splitlines()) < 24 and "held at T2_CH_CERN" in screen
    for columns in 80, 200:
        assert on_terminal(service, "status", "--all", columns=columns).count("\nCMSHTPC_") == 400
    for options, rows in ((["--problems"], 4), (["--site", "T1_*", "--group", "main"], 38),
                          (["--entry", "*_ce503_*"], 2)):
        assert on_terminal(service, "status", *options).count("\nCMSHTPC_") == rows
    assert service.command("status", "--site", "Nowhere").returncode == 1
    whole = json.loads(service.command("status", "--problems", "--json").stdout)
    assert sum(len(group["entries"]) for group in whole["groups"]) == 400

    reader, writer = os.pipe()
    os.close(reader)
    unread = subprocess.run(service.arguments("status", "--all"), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (unread.returncode, unread.stderr) == (0, b"")


def test_explain_opens_with_a_verdict_and_groups_the_entries(large):
    told = on_terminal(large.service, "explain", "--job", "1.0", columns=120)
    assert told.startswith("Job 1.0 on s1@lab: pilots_asked: ")
    assert len(told.splitlines()) < 24 and "no match at 86 entries" in told and "Requirements" in told
    assert "besides 87 held" in on_terminal(large.service, "explain", "--entry", entry_name(0))
    for way in ([], ["--url", f"http://{large.monitor.address}"]):
        kinds = json.loads(large.service.command("explain", "--owner", "user7", "--json", *way).stdout)["jobs"]
        assert [(kind["verdict_word"], kind["count"]) for kind in kinds] == [
            ("nowhere", 3), ("sites_sick", 1400), ("held_back", 20), ("pilots_asked", 150)]
    assert "(150 jobs" in large.service.command("explain", "--owner", LONG_OWNER, *way).stdout


def test_check_and_a_preview_repeat_nothing(large):
    checked = large.service.command("check").stdout
    assert checked.count("no credential fits") == 6 and "14 warnings like those above not shown" in checked
    changes = json.loads(large.service.command("plan", "--diff", "--policy", "packing", "--json").stdout)["changes"]
    assert changes and not [each for each in changes if each["planned"]["not_sent"]]


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [360, 1280, 1920])
def test_a_name_stands_beside_its_figures_and_its_problem(large, browser, width, scheme, tmp_path):
    browser.emulate(width, scheme)
    browser.open(f"http://{large.monitor.address}/")
    browser.await_text("#entries-summary", "1–100 of 400")
    assert ["87", "held"] in [[row[7], row[-1].split()[0]] for row in browser.rows("entries")[:3]]
    browser.click("#entries button")
    browser.await_text("#entries .steps", "REQUEST idle")
    assert not re.search(r"undefined|null|NaN|\[object", browser.text("main"))
    browser.save_screenshot(tmp_path / f"top-{width}-{scheme}.png")
    browser.save_screenshot(tmp_path / f"entries-{width}-{scheme}.png", "#entries-section")
    assert browser.cut_off() == []
    assert browser.complaints() == []


def test_the_page_leads_from_a_sick_site_a_warning_or_a_job_to_the_rest(large, browser):
    browser.emulate(390, "light")
    browser.open(f"http://{large.monitor.address}/")
    browser.await_text("#entries-summary", "of 400")
    browser.click("#sick-sites button")
    browser.driver.refresh()
    browser.await_text("#filtered", "This view is filtered: site T2_CH_CERN.")
    browser.await_text("#entries-summary", "1–38 of 38")
    browser.click("#unfilter")
    browser.press("down", on="[name=filter]")
    assert "cooling repairs" in browser.rows("entries")[0][-1]

    kinds = browser.count("#warnings li")
    browser.click("#warnings button")
    assert kinds < 6 and browser.count("#warnings li") == kinds + 9

    latest = browser.text("#moment")
    browser.tap_left_of("#chart svg")
    assert browser.text("#moment") < latest

    browser.press("2", Keys.ENTER, on="#job-id")
    browser.await_text("#job", "nowhere: ")
    assert 'job.DESIRED_Sites = "Elsewhere"' in browser.text("#job")
    browser.driver.find_element("id", "job-id").clear()
    browser.press("user7", Keys.ENTER, on="#job-id")
    browser.await_text("#job", "Owner user7, kind 1 of 4")
    assert "would take it" in browser.text("#job")
    assert browser.complaints() == []


def test_the_card_of_jobs_leads_to_every_cause_every_owner_and_a_job(large, browser, tmp_path):
    def verdicts():
        return browser.evaluate("[...document.querySelectorAll('.verdict h3')].map(each => each.textContent)")

    browser.emulate(1280, "light")
    browser.open(f"http://{large.monitor.address}/")
    browser.await_text("#entries-summary", "of 400")
    assert verdicts() == ["950 can run nowhere", "1,400 can run only at sick sites", "2,000 held back",
                          "45,650 with pilots asked for"]
    assert "cooling repairs" in browser.text("[data-verdict=held_back]")
    assert re.search("oldest (3h|≥ 1h)", browser.text("[data-verdict=nowhere]"))
    assert browser.count("#jobs .cause") == 6 and browser.count("#jobs .owners b") == 0 and browser.green() == []
    assert not [path for path in browser.fetched() if path.startswith("jobs?") or path == "jobs"]

    browser.click("[data-verdict=pilots_asked] .owners [data-toggle]")
    wait_for("all owners", lambda: browser.count("[data-verdict=pilots_asked] .owners bdi") == 300)
    causes = large.monitor.json("/api/v1/status?entries=false")["jobs"]["verdicts"][0]["cause_count"]
    assert browser.text("[data-verdict=nowhere] .actions") == f"Show all {causes} causes" and causes > 100
    browser.click("[data-verdict=nowhere] .actions button")
    while browser.count("[data-more]"):
        browser.click("[data-more]")
    counts = browser.evaluate("[...document.querySelectorAll('[data-verdict=nowhere] .number')].map("
                              "each => Number(each.textContent))")
    assert (len(counts), sum(counts)) == (causes, 950)

    browser.emulate(360, "dark", height=640)
    assert browser.cut_off() == []
    browser.press(LONG_OWNER, Keys.ENTER, on="[name=owner]")
    wait_for("that owner's jobs", lambda: verdicts() == ["20 can run nowhere", "150 with pilots asked for"])
    browser.open(browser.driver.current_url)
    browser.await_text("#jobs-summary", "170")
    assert browser.is_in_sight("#jobs-title") and browser.cut_off() == []
    browser.save_screenshot(tmp_path / "owner.png", "#jobs")

    browser.click(".example button")
    browser.await_text("#job", "T3_Gone_0")
    assert browser.is_in_sight("#job-title")
    browser.open(browser.driver.current_url)
    browser.await_text("#job", "T3_Gone_0")
    browser.await_text("#entries-summary", "of 400")
    wait_for("the look-up to be in sight", lambda: browser.is_in_sight("#job-title"))
    assert browser.cut_off() == []
    browser.press(Keys.CONTROL, "a", Keys.NULL, "user7", Keys.ENTER, on="#job-id")
    browser.await_text("#job", "sites_sick")
    assert browser.driver.current_url.endswith("&job=user7") and browser.complaints() == []


@pytest.mark.parametrize("width", [360, 1280])
def test_a_shared_address_opens_at_its_rows(large, browser, width):
    browser.emulate(width, "light", height=640)
    browser.open(f"http://{large.monitor.address}/#site=T2_CH_CERN")
    browser.await_text("#entries-summary", "1–38 of 38")
    wait_for("the first row to be in sight", lambda: browser.is_in_sight("#entries button"))
    browser.click("#entries tr:nth-child(30) button")
    opened = browser.rows("entries")[29][:2]
    browser.open(browser.driver.current_url)
    browser.await_text("#entries .steps", "REQUEST idle")
    wait_for("the opened row to be in sight", lambda: browser.is_in_sight("#entries [aria-expanded=true]"))
    assert [row[:2] for row in browser.rows("entries") if "REQUEST idle" in row[-1]] == [opened]


def test_the_headline_follows_the_requests_and_unknown_is_not_zero(large, browser, tmp_path):
    browser.emulate(1280, "light")
    browser.open(f"http://{large.monitor.address}/")
    browser.await_text("#headline", "of 50,000 waiting jobs will get no pilot")
    large.service.put_secret(PILOT_SCITOKEN, scitoken(lifetime=-5))
    browser.await_text("#headline", "No pilots are being requested")
    assert "expired" in browser.text("#obstacles") and browser.text("#gate-title") == "Removal is allowed"
    on_terminal(large.service, "status")
    large.service.put_secret(PILOT_SCITOKEN, scitoken())
    browser.await_text("#headline", "of 50,000 waiting jobs will get no pilot")

    fault = wrong_factory_token(large, large.factory)
    fault.inject()
    browser.await_text("#entries tr", "its Factory is failing")
    browser.await_text("#groups", "200 entries were last asked for")
    browser.save_screenshot(tmp_path / "page-failing-factory.png")
    assert "of 400" in browser.text("#entries-summary") and browser.rows("groups")[0][3] == "?"
    assert browser.rows("credentials")[0][0] == "refused"
    large.service.stop()
    large.service.start()
    large.service.wait_for("the old rows", lambda status: status.group().get("old_entry_count") == 200)
    fault.repair()
    wait_for("the past block to name its source", lambda: large.factory.collector.address in browser.text("#blocks"))
