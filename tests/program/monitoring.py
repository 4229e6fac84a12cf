"""A running `ibweave monitor`, for the tests and the benchmarks."""
import contextlib
import gzip
import http.client
import json
import re
import subprocess
import tempfile
import urllib.parse
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import IBWEAVE, wait_for

LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
Series = list[tuple[dict[str, str], float]]


def parse_metrics(text: str) -> dict[str, Series]:
    families: dict[str, Series] = {}
    for name, labels, value in re.findall(r"(?m)^(\w+)(\{.*\})? (\S+)$", text):
        unescaped = {key: re.sub(r"\\(.)", r"\1", each) for key, each in LABEL.findall(labels)}
        families.setdefault(name, []).append((unescaped, float(value)))
    return families


def value_of(series: Series, **labels: object) -> float | None:
    """Of the one series that has these labels; None if none has."""
    found = [value for its, value in series
             if all(its.get(key) == str(wanted) for key, wanted in labels.items())]
    assert len(found) <= 1, labels
    return found[0] if found else None


@dataclass
class Server:
    process: "subprocess.Popen[bytes]"
    log: Path
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"

    def request(self, path: str, headers: Mapping[str, str] | None = None,
                method: str = "GET") -> tuple[int, bytes]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 30)) as link:
            link.request(method, path, headers=headers or {})
            reply = link.getresponse()
            return reply.status, reply.read()

    def api(self, name: str, query: Mapping[str, object] | None = None) -> Any:
        return json.loads(self.request(f"/api/{name}?{urllib.parse.urlencode(query or {})}")[1])

    def metrics_text(self) -> str:
        return gzip.decompress(self.request("/metrics", {"Accept-Encoding": "gzip"})[1]).decode()

    def metrics(self) -> dict[str, Series]:
        return parse_metrics(self.metrics_text())

    def pass_rounds(self, count: int = 2, seconds: float = 20) -> None:
        """The second is the first that is sure to have begun after this call."""
        wanted = self.api("status")["round"] + count
        wait_for(lambda: self.api("status")["round"] >= wanted, f"round {wanted}", seconds)

    def findings(self) -> dict[str, Any]:
        return {each["kind"]: each["cases"] for each in self.api("fabric")["findings"]}

    def events(self) -> str:
        return "\n".join(event["text"] for event in self.api("fabric")["events"])


@contextlib.contextmanager
def serving(*words: object, env: Mapping[str, str] | None = None,
            program: object = IBWEAVE) -> Iterator[Server]:
    """Runs a command that takes --listen, and makes sure that it ends well."""
    command = [str(word) for word in (program, *words, "--listen", "127.0.0.1:0")]
    with (tempfile.NamedTemporaryFile(prefix="ibweave") as output,
          subprocess.Popen(command, env=env, stderr=output) as process):
        log = Path(output.name)
        try:
            wait_for(lambda: process.poll() is not None or "metrics" in log.read_text(), "a URL")
            found = re.search(r"http://127.0.0.1:(\d+)", log.read_text())
            assert found, log.read_text()
            yield Server(process, log, int(found[1]))
            process.terminate()
            assert process.wait(30) == 0, log.read_text()[-4000:]
        finally:
            process.kill()


@contextlib.contextmanager
def monitor(*flags: object, **options: Any) -> Iterator[Server]:
    """Once its first round is over."""
    with serving("monitor", *flags, **options) as server:
        wait_for(lambda: server.api("status")["round"], "the first round", 60)
        yield server
