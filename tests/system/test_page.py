"""The status page, in a real browser."""

import re
import signal
import time

import pytest
from arranging import add_slots
from browsing import Browser, fake_pool_before
from observing import await_request
from selenium.webdriver import Keys
from watching import Monitor

from sandbox.account import ACCOUNT
from sandbox.faults import pool_token_faults, wrong_factory_token
from sandbox.standin.entry import Entry
from sandbox.waiting import wait_for

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def browser(tmp_path):
    browser = Browser(tmp_path)
    yield browser
    browser.driver.quit()


@pytest.fixture
def monitor(service):
    monitor = Monitor()
    service.configure(monitor={"listen": monitor.address})
    return monitor


def test_the_page_follows_a_fault_and_knows_when_it_is_out_of_touch(lab, service, factory, schedd, monitor, browser):
    schedd.submit(12)
    with factory.lock:
        factory.entries.append(Entry(MARKUP))
    service.start()
    add_slots(lab, factory.entry, 3)
    monitor.wait_until_ready()
    assert "default-src 'none'" in monitor.ask("/").headers["Content-Security-Policy"]
    browser.driver.get(f"http://{monitor.address}/")
    browser.await_text("#gate-title", "Removal is allowed")
    wait_for("the entry", lambda: [row[:5] for row in browser.rows("entries")] == [
        [factory.full_name(factory.entry), "main", "12", "0", "3"]])
    browser.await_text("#chart", "12 idle")
    browser.await_text("#warnings", MARKUP)
    assert browser.count("main img") == 0

    with factory.lock:
        factory.entries.append(Entry("Foreign", {"GLIDEIN_Supported_VOs": "OTHER"}))
    browser.press("Foreig", on="[name=filter]")
    browser.await_text("#left-out", "did you mean 'Foreign'?")
    browser.press("n")
    browser.await_text("#left-out", "left out Group main does not ask Foreign@")
    assert 'GLIDEIN_Supported_VOs = "OTHER"' in browser.text("#left-out")
    browser.click("#unfilter")

    fault = pool_token_faults(lab)["wrong token"]
    fault.inject()
    browser.await_text("#causes", "authentication: AUTHENTICATE")
    browser.await_text("#causes", "Remedythe tokens in")
    browser.await_text("#headline", "No pilots are being requested")
    assert browser.driver.title == "No pilots are being requested · Removal is blocked · myvo"
    assert browser.rows("sources")[0][0] == "authentication"
    wait_for("unknown figures", lambda: browser.rows("entries")[0][2:5] == ["?"] * 3)
    browser.await_text("#chart", "? idle")
    assert browser.count("#chart rect.blocked") > 0

    fault.repair()
    browser.await_text("#chart", "12 idle")
    assert browser.evaluate("document.querySelector('#chart path').getAttribute('d')").count("M") >= 2, "a gap"
    latest = browser.text("#moment")
    browser.press(Keys.HOME, on="#chart")
    assert browser.text("#moment") < latest
    assert browser.complaints() == []

    service.signal(signal.SIGSTOP)
    try:
        browser.await_text("#lost", "it does not answer. What you see is from")
    finally:
        service.signal(signal.SIGCONT)
    wait_for("the banner to go", lambda: browser.count("#lost[hidden]") == 1)
    service.stop()
    browser.await_text("#lost", "it cannot be reached")
    assert browser.driver.title.startswith("Out of touch") and browser.count(".stale, #lost:not([hidden])") == 2


@pytest.mark.lab(schedds=2)
def test_the_page_is_green_only_while_every_job_is_seen_and_provided_for(
        lab, service, schedd, monitor, browser, tmp_path):
    schedd.submit(12)
    service.start()
    monitor.wait_until_ready()
    browser.emulate(1280, "light")
    browser.open(f"http://{monitor.address}/")
    browser.await_text("[data-verdict=pilots_asked] h3", "12 with pilots asked for")
    assert "Pilots are being requested" in browser.green()

    schedd.submit(500, DESIRED_Sites=MARKUP + "W" * 400)
    browser.await_text("#headline", "500 of 512 waiting jobs can run nowhere")
    assert browser.driver.title.startswith("500 of 512") and browser.green() == []
    assert f'job.DESIRED_Sites = "{MARKUP}' in browser.text(".verdict .why") and browser.count("main img") == 0
    assert re.search(rf"{ACCOUNT.pw_name} · oldest \d+[sm].* · such as 2\.\d+", browser.text(".verdict"))
    browser.save_screenshot(tmp_path / "unserved.png")
    browser.emulate(360, "light", height=640)
    browser.click(".why button")
    assert browser.text(".why").endswith("at SiteA less") and browser.cut_off() == []

    schedd.kill()
    browser.await_text("[data-verdict=unknown] h3", "≈ 512 cannot be judged")
    browser.await_text("#alarms", "Removal is blocked1 failing source")
    assert browser.is_in_sight("#alarms") and browser.cut_off() == []
    browser.save_screenshot(tmp_path / "phone-closed-gate.png")
    browser.click("#alarms button")
    assert browser.is_in_sight("#gate-title")

    def is_honest():
        return ("Not all waiting jobs can be seen" in browser.driver.title and browser.green() == []
                and f"{schedd.name} cannot be read" in browser.text("#jobs-gap")
                and browser.rows("groups")[0][1:3] == ["partial", "?"])

    browser.emulate(1280, "light")
    assert is_honest()
    browser.save_screenshot(tmp_path / "schedd-failing.png")
    assert service.command("ignore", schedd.name, "--for", "1h").returncode == 0
    browser.await_text("#gate-title", "Removal is allowed")
    assert is_honest() and browser.complaints() == []

    service.stop()
    service.start()
    browser.await_text("#jobs-summary", "how many is unknown")
    wait_for("the same from a service that never saw the jobs", is_honest)


def test_twenty_thousand_rows_are_sorted_and_filtered_by_keyboard(service, monitor, browser):
    down = [{"name": "down", "detail": "by its Factory"}]

    def enlarge(status):
        (group,) = status["groups"]
        if "entries" in group:
            (entry,) = group["entries"]
            group["entries"] = [{**entry, "entry": f"Site{n}@v1@f", "slots": n or None, "notes": down * (n == 7)}
                                for n in range(1000)]
        return {**status, "cycle": 1, "groups": [{**group, "name": f"group{n}"} for n in range(20)]}

    service.start()
    monitor.await_metrics("the entry", lambda now: now.get('group_entries{group="main"}') == 1)
    with fake_pool_before(monitor, enlarge) as url:
        browser.driver.get(url)
        browser.await_text("#entries-summary", "1–100 of 20,000")
        assert browser.count("#entries tr") == 100

        browser.press(Keys.ENTER, on="[data-key=slots] button")
        assert [row[4] for row in browser.rows("entries")[19:21]] == ["999", "998"]
        browser.press(Keys.ENTER)
        assert browser.rows("entries")[0][4] == "1", "the unknown count is not the least"
        browser.press(Keys.ENTER, on="#next")
        assert (browser.text("#entries-summary"), browser.rows("entries")[0][4]) == ("101–200 of 20,000", "6")

        browser.click("#entries tr:last-child button")
        opened = browser.rows("entries")[-1][:2]
        browser.open(browser.driver.current_url.replace("page=2", "page=7"))  # as if the order had changed since
        wait_for("the opened row", lambda: browser.is_in_sight("#entries [aria-expanded=true]"))
        assert browser.rows("entries")[-1][:2] == opened and browser.text("#entries-summary").startswith("101–")

        browser.press("/")
        browser.press("site99 GROUP13")
        assert [row[0].partition("@")[0] for row in browser.rows("entries")] == [
            "Site99", *(f"Site99{n}" for n in range(10))]
        browser.driver.refresh()
        browser.await_text("#entries-summary", "1–11 of 11, filtered from 20,000")

        browser.driver.get(f"{url}#group=group3&filter=down")
        browser.await_text("#entries-summary", "1–1 of 1,")
        assert browser.rows("entries")[0][:2] == ["Site7@v1@f", "group3"]
        assert browser.complaints() == []


def test_the_chart_draws_no_line_over_a_stall_and_bounds_are_shown_as_such(service, monitor, browser):
    def with_bounds(status):
        since = {"time": "2030-01-01T11:00:00Z", "or_earlier": True}
        cause = {"count": 7, "why": "", "since": since, "example": None, "owner_count": 1, "owners": [{"owner": None}]}
        jobs = {"as_of": "2030-01-01T12:00:00Z", "count": 7, "complete": False, "unseen_schedds": [], "verdicts": [
            {"verdict": "nowhere", "count": 7, "since": since, "cause_count": 1, "causes": [cause]}]}
        problem = {"name": "not_submitted", "since": status["time"], "detail": "", "remedy": ""}
        return {**status, "interval_seconds": 60, "jobs": jobs, "all_sites_seen": False, "sick_site_count": 1,
                "sick_sites": [{"site": "SiteA", "entry_count": 1, "problem": problem}]}

    def group(name, whole, part):
        series = ["idle_jobs", "running_jobs", "slots", "request_idle", "request_max"]
        return {"name": name, "configured": [True] * 6, **dict.fromkeys(series, whole),
                "at_least": dict.fromkeys(series, part)}

    now = int(time.time())
    history = {"times": [now - ago for ago in (900, 840, 180, 120, 60, 0)], "blocked": [], "groups": [
        group("large", [100] * 6, [None] * 6), group("small", [5] * 4 + [None] * 2, [None] * 4 + [2, 2])]}
    service.start()
    monitor.wait_until_ready()
    with fake_pool_before(monitor, with_bounds, history) as url:
        browser.driver.get(url)
        browser.await_text("#chart", "at least 102 idle")
        strokes = [re.sub("[^ML]", "", browser.evaluate(f"document.querySelector('#chart {path}').getAttribute('d')"))
                   for path in ("path.first:not(.partial)", "path.first.partial")]
        assert strokes == ["MLML", "MLMLLL"]
        assert browser.text(".verdict h3") == "≥ 7 can run nowhere"
        assert "schedds may be missing" in browser.text("#jobs")
        assert browser.text(".cause") == "an unknown owner · oldest ≥ 1h"
        assert browser.text("#sick .heading") == "At least 1 problem at a sitenot submitted 1 "


def test_tiers_and_their_budgets_are_shown_at_any_width(service, monitor, browser, tmp_path):
    def tier(name, cores, most=None, **budget):
        usual = {"state": "open", "faulty": False, "detail": None, "remedy": None, "amount": 5000, "spent": 1840.4,
                 "until": "2030-02-01T00:00:00Z", "spent_is_lower_bound": False, "committed": 384.5, "left": 2775.1,
                 "burn_rate": 16, "lasts": True, "runs_out_at": None, "counted_since": None, "provider": None}
        return {"name": name, "entry_count": 2, "after_seconds": 3600 * bool(budget), "max_cores": most,
                "cores": cores, "running_cores": cores and cores - 80, "queued_cores": cores and 64,
                "cores_are_lower_bounds": cores is None, "budget": {**usual, **budget} if budget else None}

    def with_tiers(status):
        for entry in status["groups"][0].get("entries", []):
            entry["tier"] = "cloud"
        return {**status, "tiers": [
            tier("pledged", 1200), tier("cloud", 320, 800, lasts=False, runs_out_at="2030-01-24T07:00:00Z"),
            tier("allocation", None, 4000, state="ledger_lost", faulty=True, detail=MARKUP, remedy="run `this`",
                 spent=None, spent_is_lower_bound=True, left=None, lasts=None)]}

    service.start()
    monitor.await_metrics("the entry", lambda now: now.get('group_entries{group="main"}') == 1)
    browser.open(f"http://{monitor.address}/")
    browser.await_text("#entries-summary", "1–1 of 1")
    assert browser.count("#tiers-section[hidden]") == 1
    with fake_pool_before(monitor, with_tiers) as url:
        browser.open(url)
        browser.await_text("#entries", "tier cloud")
        cloud, lost = (browser.text(f".tier:nth-child({n})") for n in (2, 3))
        assert "320 of at most 800 cores" in cloud and "through 2030-01-31" in cloud
        assert "1,840 spent384.50 committed2,775 left" in cloud and "runs out on 2030-01-24" in cloud
        assert "? of at most 4,000 cores" in lost and "? spent" in lost and "? left" in lost and MARKUP in lost
        assert "Budget of cloud: runs out earlyBudget of allocation: ledger lost" in browser.text("#alarms")
        for width, scheme in (375, "dark"), (1280, "light"):
            browser.emulate(width, scheme)
            assert browser.cut_off() == []
            browser.save_screenshot(tmp_path / f"tiers-{width}.png")
        browser.click(".tier button")
        browser.await_text("#entries-summary", "none, filtered from 1 (tier pledged)")
        assert browser.complaints() == []


@pytest.mark.lab(factories=2)
def test_a_dropped_factory_that_keeps_our_requests_is_shown(lab, service, monitor, browser):
    dropped = lab.factories[1]
    service.start()
    await_request(dropped)
    fault = wrong_factory_token(lab, dropped)
    fault.inject()
    service.reload(factories=service.config["factories"][:1])
    browser.driver.get(f"http://{monitor.address}/")
    browser.await_text("#warnings", f"factory {dropped.collector.address}: is no longer configured")
    assert [each["factory"] for each in service.status().json["withdrawing"]] == [dropped.collector.address]
    fault.repair()
    wait_for("the warning to go", lambda: "no longer configured" not in browser.text("#warnings"))
