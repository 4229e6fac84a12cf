"""Headless Chromium, driven through chromedriver's WebDriver protocol."""
import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import wait_for

ENTER, ESCAPE, RIGHT, DOWN = "\ue007", "\ue00c", "\ue014", "\ue015"
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Browser:
    def __init__(self, url: str) -> None:
        self.url = url

    def call(self, path: str, body: Any = None, method: str | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        try:
            with DIRECT.open(urllib.request.Request(self.url + path, data, method=method),
                             timeout=60) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as refusal:
            raise AssertionError(json.load(refusal)["value"]["message"]) from None

    def script(self, body: str, *arguments: Any) -> Any:
        return self.call("/execute/sync", {"script": body, "args": arguments})

    def open(self, url: str) -> None:
        """Returns once the map is drawn."""
        for each in ("about:blank", url):
            self.call("/url", {"url": each})
        wait_for(lambda: self.script("return 'badges' in canvas.dataset"), "the map")

    def text(self, selector: str) -> str:
        """All that is shown in the elements that match."""
        return str(self.script("return [...document.querySelectorAll(arguments[0])]"
                               ".filter((e) => e.offsetParent).map((e) => e.innerText).join('\\n')",
                               selector))

    def wait_for_text(self, selector: str, text: str) -> None:
        wait_for(lambda: text in self.text(selector), f"{text!r} in {selector}")

    def act(self, kind: str, *actions: dict[str, Any]) -> None:
        self.call("/actions", {"actions": [{"type": kind, "id": kind, "actions": actions}]})

    def click(self, selector: str) -> None:
        """By its place, since each round replaces the elements."""
        x, y = self.script("const box = document.querySelector(arguments[0])"
                           ".getBoundingClientRect();"
                           "return [box.x + box.width / 2, box.y + box.height / 2]", selector)
        self.click_at(x, y)

    def click_at(self, x: float, y: float) -> None:
        self.act("pointer", {"type": "pointerMove", "x": int(x), "y": int(y)},
                 {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def type(self, keys: str) -> None:
        self.act("key", *({"type": stroke, "value": key}
                          for key in keys for stroke in ("keyDown", "keyUp")))

    def errors(self) -> list[str]:
        """What the console has complained of since the last call."""
        return [entry["message"] for entry in self.call("/se/log", {"type": "browser"})
                if entry["level"] == "SEVERE"]

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("/screenshot")))


@contextlib.contextmanager
def browser(width: int = 1440, height: int = 900) -> Iterator[Browser]:
    with tempfile.TemporaryDirectory(prefix="ibweave", ignore_cleanup_errors=True) as folder:
        log = Path(folder) / "log"
        with log.open("w") as output, subprocess.Popen(
                ["chromedriver", "--port=0"], stdout=output, stderr=output,
                env=os.environ | {"HOME": folder}) as driver:
            try:
                port = wait_for(lambda: re.search(r"successfully on port (\d+)", log.read_text()),
                                "chromedriver")[1]
                # Chromium does not start as root with its sandbox on.
                flags = [*FLAGS, f"--user-data-dir={folder}/profile",
                         *(["--no-sandbox"] if os.geteuid() == 0 else [])]
                session = Browser(f"http://127.0.0.1:{port}/session")
                session.url += "/" + session.call("", {"capabilities": {"alwaysMatch": {
                    "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                    "goog:loggingPrefs": {"browser": "ALL"}}}})["sessionId"]
                try:
                    session.call("/goog/cdp/execute", {
                        "cmd": "Emulation.setDeviceMetricsOverride",
                        "params": {"width": width, "height": height, "deviceScaleFactor": 1,
                                   "mobile": False}})
                    yield session
                finally:
                    session.call("", method="DELETE")
            finally:
                driver.kill()
