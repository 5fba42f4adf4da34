"""Headless Chromium on the status page."""

import base64
import contextlib
import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from selenium import webdriver
from selenium.webdriver.common.by import By

from sandbox.waiting import wait_for


def can_sandbox():
    """Chromium's sandbox refuses root, and needs a user namespace."""
    return os.geteuid() != 0 and subprocess.run(["unshare", "--user", "true"], capture_output=True).returncode == 0


class Browser:
    def __init__(self, folder):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in ["--headless", "--disable-gpu", "--disable-dev-shm-usage", "--window-size=1280,1000",
                     "--remote-debugging-pipe", "--hide-scrollbars",
                     # Left alone, it calls its makers.
                     "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
                     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                     *([] if can_sandbox() else ["--no-sandbox"])]:
            options.add_argument(flag)
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"), env=environment))

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)

    def emulate(self, width, scheme, height=900):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def save_screenshot(self, path, top="body", height=1300):
        """For a person to look at, when pytest is given a --basetemp."""
        y = self.evaluate("document.querySelector(arguments[0]).offsetTop", top)
        clip = {"x": 0, "y": y, "width": self.evaluate("innerWidth"), "height": height, "scale": 1}
        shot = self.driver.execute_cdp_cmd("Page.captureScreenshot", {"captureBeyondViewport": True, "clip": clip})
        path.write_bytes(base64.b64decode(shot["data"]))

    def click(self, selector):
        self.evaluate("document.querySelector(arguments[0]).click()", selector)

    def tap_left_of(self, selector):
        box = self.evaluate("(each => (each.scrollIntoView(), each.getBoundingClientRect()))"
                            "(document.querySelector(arguments[0]))", selector)
        for event, points in ("touchStart", [{"x": box["x"] + 41, "y": box["y"] + 50}]), ("touchEnd", []):
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": event, "touchPoints": points})

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def text(self, selector):
        return self.evaluate("document.querySelector(arguments[0])?.textContent ?? ''", selector)

    def await_text(self, selector, text):
        try:
            wait_for(f"{text!r} in {selector}", lambda: text in self.text(selector))
        except AssertionError as error:
            error.add_note(f"it holds {self.text(selector)!r}, and the console {self.complaints()}")
            raise

    def rows(self, table):
        return self.evaluate("[...document.getElementById(arguments[0]).rows].map("
                             "row => [...row.cells].map(cell => cell.textContent))", table)

    def count(self, selector):
        return self.evaluate("document.querySelectorAll(arguments[0]).length", selector)

    def is_in_sight(self, selector):
        """Whether all of it is in the window, with nothing over it."""
        return self.evaluate("""(each => {
            const box = each?.getBoundingClientRect();
            return box?.top >= 0 && box.bottom <= innerHeight &&
                each.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
        })(document.querySelector(arguments[0]))""", selector)

    def cut_off(self):
        """What sticks out of the window or of its card, or is hidden inside a box that scrolls or clips."""
        return self.evaluate("""[...document.querySelectorAll('section *')].filter(each => {
            const edge = Math.min(innerWidth, each.closest('section').getBoundingClientRect().right);
            const hides = getComputedStyle(each).overflow !== 'visible' && each.scrollHeight > each.clientHeight + 2;
            return !each.closest('svg') && (each.getBoundingClientRect().right > edge || hides);
        }).map(each => each.outerHTML.slice(0, 200))""")

    def green(self):
        """The texts that have the colour of good news."""
        return self.evaluate("""[...document.querySelectorAll('main *')].filter(each => {
            const [red, green, blue] = getComputedStyle(each).color.match(/\\d+/g).map(Number);
            return green > red + 20 && green > blue + 20;
        }).map(each => each.textContent)""")

    def fetched(self):
        return self.evaluate("performance.getEntriesByType('resource').map(each => each.name.split('/').pop())")

    def press(self, *keys, on=None):
        """Types into the element, or wherever the focus is."""
        element = self.driver.find_element(By.CSS_SELECTOR, on) if on else self.driver.switch_to.active_element
        element.send_keys(*keys)

    def complaints(self):
        """Errors in scripts, breaches of the security policy and failed requests since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


@contextlib.contextmanager
def fake_pool_before(monitor, change_status, history=None):
    """A reverse proxy under the prefix /proxied, which fakes a pool by rewriting the real status and history."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.removeprefix("/proxied")
            response = monitor.ask(path if path != self.path else "/outside-the-prefix")
            body = response.text
            if path.startswith("/api/v1/status") and response.status == 200:
                body = json.dumps(change_status(json.loads(body)))
            if path.startswith("/api/v1/history") and history:
                body = json.dumps(history)
            self.send_response(response.status)
            for name in "Content-Type", "Content-Security-Policy":
                self.send_header(name, response.headers[name])
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(body.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/proxied/"
        finally:
            server.shutdown()
