"""Reading the monitor, as a probe, Prometheus and the manual's reader do."""

import json
import re
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from sandbox.ports import is_listening, reserve_port
from sandbox.waiting import PATIENCE, wait_for

CHECKOUT = Path(__file__).parents[2]


def promtool(*arguments, stdin=None):
    result = subprocess.run(["promtool", *map(str, arguments)], input=stdin, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def documented(heading, page="monitoring"):
    """The names in the first column of a section's table, with `a.{b,c}` written out."""
    section = (CHECKOUT / f"docs/reference/{page}.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    names = set()
    for column in re.findall(r"^\| (`.*?`) \|", section, re.MULTILINE):
        for name in re.findall("`(.*?)`", column):
            before, choices, after = re.fullmatch(r"([^{]*)\{?([^}]*)\}?(.*)", name).groups()
            names |= {before + choice + after for choice in choices.split(",")}
    return names


def dashboard_queries():
    """Each panel's, by its title, for all instances, groups and sites over the last five minutes."""
    panels = json.loads((CHECKOUT / "deploy/grafana/glidepath.json").read_text())["panels"]
    return {panel["title"]: [re.sub(r"\$\w+", ".*", re.sub(r"\$__\w+", "5m", target["expr"]))
                             for target in panel["targets"]] for panel in panels}


def fields_of(value, path=""):
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields_of(item, f"{path}.{key}".lstrip("."))}
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, f"{path}[]")}
    return {path}


class Monitor:
    def __init__(self):
        self.port = reserve_port()
        self.address = f"127.0.0.1:{self.port}"

    def ask(self, path, method="GET", **headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def json(self, path):
        return json.loads(self.ask(path).text)

    def wait_until_ready(self):
        wait_for("the monitor to be ready", lambda: self.ask("/readyz").status == 200)

    def await_metrics(self, what, condition, query=""):
        """Each sample by its name and labels, less `glidepath_`, from a scrape that promtool accepts."""

        def scrape():
            text = self.ask(f"/metrics{query}").text
            samples = re.findall(r"^glidepath_(.*) (\S+)$", text, re.MULTILINE)
            metrics = {series: float(value) for series, value in samples}
            assert len(metrics) == len(samples)
            return condition(metrics) and (text, metrics)

        text, metrics = wait_for(what, scrape)
        promtool("check", "metrics", stdin=text)
        return metrics


@contextmanager
def prometheus_on(monitor, folder):
    """A real Prometheus that scrapes the brief metrics each second. Yields a function that puts a query to it."""
    server = Monitor()
    (folder / "prometheus.yaml").write_text(json.dumps({"scrape_configs": [{
        "job_name": "glidepath", "scrape_interval": "1s", "params": {"entries": ["false"]},
        "static_configs": [{"targets": [monitor.address]}]}]}))

    def query(expression):
        response = server.ask(f"/api/v1/query?{urlencode({'query': expression})}")
        assert response.status in (200, 503), response.text
        return response.status == 200 and json.loads(response.text)["data"]["result"]

    with subprocess.Popen(["setpriv", "--pdeathsig=KILL", "prometheus", f"--config.file={folder}/prometheus.yaml",
                           f"--storage.tsdb.path={folder}/data", f"--web.listen-address={server.address}"],
                          stderr=subprocess.DEVNULL) as process:
        try:
            wait_for("Prometheus to listen", lambda: is_listening(server.port))
            yield query
        finally:
            process.kill()
